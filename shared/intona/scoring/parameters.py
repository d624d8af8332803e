"""The numbers behind the score and the feedback. docs/scoring.md gives the method.

A width is the deviation of a Gaussian window, in frames at the model's pace. A name that ends in
`_FOR_WORD` is the change for a single word; it fades out as a recording grows into a sentence.
"""

# Laying two melodies together

RIPPLE_WIDTH = 1  # what consonants do to the pitch
STAIR_WIDTH = 1.5  # the steps of an alignment path
SALIENCE_WIDTH = 2  # how far an alignment may miss a vowel of the model's
SYLLABLE_WIDTH = 3.5
REGISTER_WIDTH = 60  # the slow wandering of a voice's level
SENTENCE_FRAMES = 250  # a longer model is a passage
SKIP_FRAMES = 50  # of the model's words, the least that counts as left out
EVEN_TIMING_FOR_WORD = 0.75  # how far the alignment gives way to an even stretch of the voiced frames
UNVOICED_PROGRESS = 0.01  # what an unvoiced frame counts for in that stretch
# The power of the two speakers' salience that gives a frame's weight.
WEIGHT_EXPONENT, WEIGHT_EXPONENT_FOR_WORD = 0.5, -0.3
FULL_WEIGHT_QUANTILE = 0.75  # the frames above it have a mean weight of 1
HEARD_WEIGHT = 0.05  # under this, one of the speakers has no pitch
COVERED_SHARE = 0.1  # of a syllable around a frame, which must be voiced for the frame to be covered

# How they differ

LEVEL_SEMITONES = 1.5  # a smaller movement is level
SLIGHT_SEMITONES, SLIGHT_SEMITONES_FOR_WORD = 0.25, 0.4  # a movement too small to hear
LOW_KNEE_SEMITONES = 3  # below the mean, where more depth starts to count for less
# The same melody a little narrower or wider is only another voice. Much narrower, it loses its accents.
LEAST_GAIN, MOST_GAIN = 0.8, 1.5
FAINT_DEPARTURE_WEIGHT = 0.2  # fades a departure that rests on a few faint frames
ENDING_FRAMES = 15  # of vowel, in which the final rise is compared
FULL_RISE_SEMITONES = 4  # a higher rise says no more
FINAL_MOVEMENT_SECONDS, FINAL_MOVEMENT_FEWEST_FRAMES = 0.4, 3  # of voice, for that measure
CLOSING_STARTS = (0, 0.25, 0.5)  # shares of a stretch at which its closing movement may start
STILL_VARIANCE = 1e-4  # of a pitch that does not move at all

# The score

FULL_SCORE = 100
FAULT_SCALE = 1.85  # each such amount of fault divides the score by e
# Each of these alone, like an unrelated melody, makes a fault of 1.
FAULT_DEPARTURE_SEMITONES = 4
FAULT_FINAL_RISE_SEMITONES = 5
DEPARTURE_WEIGHT_FOR_WORD = -0.6
SENTENCE_SECONDS = 4  # a passage answers for the worst departure of each such stretch
FLAT_RATIO, FLATNESS_WEIGHT = 0.6, 1.5  # a narrower range than this, against the model's, is a fault
LEAST_COVERAGE, COVERAGE_WEIGHT = 0.6, 4  # and so is a pitch for less than this share of the melody

# When feedback is given

GOOD_SCORE = 65  # a lower one always comes with a reason
WORD_LIKENESS = 0.5  # above this, a recording gets the feedback of a single word
NOTED_DEPARTURE_SEMITONES = 2.1
NOTED_FINAL_RISE_SEMITONES = 2.3
NOTED_FLAT_RATIO = 0.75 * FLAT_RATIO
OPPOSITE_SHAPE = 1.4
EXAGGERATED_RATIO, EXAGGERATED_SHAPE = 2.5, 0.4  # a much wider range, in nearly the same shape
RAISED_SEMITONES = 1  # above the speaker's own level
PHRASE_END_FRAMES = 3  # a departure with no more frames after it ends its phrase
LEAD_IN_FRAMES = 8  # before such a departure, which show the movement that leads there
EXTRA_PAUSE_SECONDS = 0.6  # beyond the model's own pause
PAUSE_REACH_SECONDS = 0.3  # a pause of the model's this near is the same pause
TEMPO_FACTOR, TEMPO_FACTOR_FOR_WORD = 1.6, 1.4  # slower or faster than the model
TEMPO_PERCENT_STEP = 5  # to which the message rounds
CLIPPED_SHARE = 0.01  # of the samples in speech
NOISY_DB = -20  # against the loud vowels
DOUBT_MARGIN = 0.09  # of sentence distance, under the limit for the same words

# How much of it

SENTENCE_ITEMS, SECONDS_PER_EXTRA_ITEM = 2, 5  # places in the melody that are pointed out
MOST_ITEMS = 12

# Its order. A severity of 1 is only just worth saying.

UNCLEAR_WORDS_SEVERITY = 0.5
WORD_SEVERITY = 2
SKIP_SEVERITY = 2  # and 1 more for each second
LITTLE_VOICE_SEVERITY = 4
SEVERITY_PER_OPPOSITE_SHAPE = 1.5
SEVERITY_PER_EXAGGERATED_RATIO = 0.5
SEVERITY_PER_CLIPPED_SHARE, MOST_CLIPPED_SEVERITY = 10, 3
NOISE_DB_PER_SEVERITY = 5
