"""The score's fitted numbers. docs/scoring.md says what they were fitted to.

A frame is 20 ms, and a width is the deviation of a Gaussian window, in frames.
A kernel takes these as arguments, since numba's cache would not notice a change in this file.
"""

from typing import NamedTuple

# Laying the two melodies together.
RIPPLE_WIDTH = 1.9  # smooths away what consonants do to the pitch
TIMING_WIDTH = 4  # smooths the alignment, which within a syllable is mostly chance
EVEN_TIMING_FOR_WORD = 0.5  # how far a word's alignment gives way to an even stretch of the voice
WEIGHT_EXPONENT = 0.7  # a frame weighs this power of the product of the two speakers' salience
LATE_WEIGHT = 0.6  # by which the end of a sentence counts more than its start
JERK_SEMITONES = 2.0  # a faint pitch that moves so far in one frame counts half
JERK_IN_VOWEL = 0.3  # the share of that discount which holds in a loud vowel too
LOW_KNEE_SEMITONES = 1  # below the mean, where more depth starts to count for less


class Weights(NamedTuple):
    movement: float  # of rising and falling together within syllables
    steps: float  # of doing so from word to word
    heights: float  # of the heights themselves
    ending: float  # of one voice ending high and the other low
    worst_place: float  # of the largest gap that lasts a syllable
    slight: float  # multiplies the movements that are too small to hear


# Adding up the faults. In a word every movement is a tone, steps have no room, and a level tone wavers.
SENTENCE = Weights(movement=0.75, steps=0.66, heights=0.24, ending=3.55, worst_place=0.78, slight=1)
WORD = Weights(movement=2, steps=0, heights=0.77, ending=3.75, worst_place=4.3, slight=3)
STEEPNESS = 3  # how fast the score falls as the sum of the faults passes 1

# Movement and shape.
GLIDE_REACH, GLIDE_SEMITONES = 2, 0.75  # frames to each side, and the change over them that is clear
STEP_REACH, STEP_SEMITONES = 15, 4.5  # the same from word to word
SLIGHT_DIRECTION, SLIGHT_HEIGHT = 0.05, 0.15  # mean squares that neither agree nor disagree

# Liveliness and voice.
STILL_MOTION = 0.05  # of a voice that does not move
DULLER_WEIGHT, LIVELIER_WEIGHT = 0.34, 0.2  # of moving less than the model, and of moving more
LEAST_COVERAGE, COVERAGE_WEIGHT = 0.6, 4  # a pitch for less than this share of the melody is a fault

# The worst place. Every reading is a little off somewhere, so a gap counts for little and then for much.
SYLLABLE_WIDTH = 4.5  # over which a gap must last
FAINT_WEIGHT = 0.22  # fades a gap that rests on a few faint frames
WORST_PLACE_SEMITONES, WORST_PLACE_EXPONENT = 4, 5  # where a gap turns grave, and how suddenly
PLUNGE_SEMITONES, PLUNGE_EXPONENT = 3, 8  # the same for a valley that the model does not have
MOST_WORST_PLACE = 2  # the most that one place can count, before its weight


class Ending(NamedTuple):
    """The evidence for a high ending. Lengths are in frames of voice at the model's pace."""

    last_frames: float = 0.75  # of full salience, which give the last pitch
    phrase_frames: float = 80.0  # in which the highest pitch is sought
    per_semitone_from_top: float = -0.17  # of the last pitch under that
    rise_frames: float = 15.0  # in which the lowest pitch is sought
    per_semitone_of_rise: float = 0.11  # of the last pitch over that
    fading_frames: float = 11.0  # over which the last loudness is taken
    per_db: float = 0.083  # of that loudness: a voice that falls also fades
    creak_frames: float = 9.0  # after the last pitch, which are full proof of creak
    for_creak: float = -2.2  # a voice that falls may sink below any pitch
    balance: float = 1.16  # puts 0 between the two kinds of ending


ENDING = Ending()
ENDING_JITTER_WIDTH = 0.9  # smooths the pitch in which those signs are read
ENDING_EXPONENT = 2  # so that two endings of one kind cost next to nothing
ENDING_FRAMES = 40  # in a longer sentence the ending is a smaller part
