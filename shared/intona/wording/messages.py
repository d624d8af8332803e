"""What each kind of feedback says. `{where}` is one of `HERE`, `THERE` and `ON_WORDS`."""

from intona.errors import ErrorCode
from intona.measures import FeedbackKind as Kind
from intona.wording.translation import translatable
from intona.words.records import Prosody

HERE, THERE, ON_WORDS = translatable("here"), translatable("there"), translatable("on ‘{words}’")
TWO_SENTENCES = translatable("{first} {second}")

MELODY_AT_A_PLACE = {
    Kind.RISE_FOR_FALL: translatable("Let your voice fall {where}; yours rises."),
    Kind.FALL_FOR_RISE: translatable("Let your voice rise {where}; yours falls."),
    Kind.EXTRA_RISE: translatable("Keep your voice level {where}; yours rises."),
    Kind.EXTRA_FALL: translatable("Keep your voice level {where}; yours falls."),
    Kind.MISSING_RISE: translatable("Let your voice rise {where}; yours stays level."),
    Kind.MISSING_FALL: translatable("Let your voice fall {where}; yours stays level."),
    Kind.WEAK_RISE: translatable("Let your voice rise further {where}, as the model's does."),
    Kind.WEAK_FALL: translatable("Let your voice fall further {where}, as the model's does."),
    Kind.EXTRA_ACCENT: translatable("Keep your voice lower {where}; yours peaks well above the model's."),
    Kind.MISSING_ACCENT: translatable("Lift your voice to a peak {where}; yours stays under the model's."),
    Kind.TOO_HIGH: translatable("Lower your voice {where}; its pitch is above the model's."),
    Kind.TOO_LOW: translatable("Lift your voice {where}; its pitch is under the model's."),
    Kind.OTHER_TONE: translatable("Follow the model's pitch {where}; yours takes another shape."),
}
TIMING_AT_A_PLACE = {
    Kind.STRESSED: translatable("Speak more lightly {where}; you are louder and slower than the model."),
    Kind.UNSTRESSED: translatable("Speak more firmly {where}; you are fainter and quicker than the model."),
    Kind.DRAWN_OUT: translatable("Move on sooner {where}; you draw it out longer than the model."),
    Kind.BROKEN_OFF: translatable("Keep going here; you break off where the model goes on."),
    Kind.LONG_PAUSE: translatable("Pause less here; you stop for {seconds:.1f} s, longer than the model."),
}
MESSAGES = {
    **MELODY_AT_A_PLACE,
    **TIMING_AT_A_PLACE,
    Kind.OTHER_SENTENCE: translatable(
        "This does not sound like the model's sentence, so it has no score. "
        "Check that it is the right one, and complete."
    ),
    Kind.FLAT: translatable("Your voice is much flatter than the model's. Let it rise and fall more."),
    Kind.TOO_EVEN: translatable(
        "Your voice moves too evenly. Let it rise and fall more within the words, as the model's does."
    ),
    Kind.EXAGGERATED: translatable("Your voice rises and falls far more than the model's. Keep it calmer."),
    Kind.OPPOSITE_MELODY: translatable(
        "Your melody mostly goes the opposite way to the model's. Listen to it again."
    ),
    Kind.OTHER_MELODY: translatable(
        "Your melody differs from the model's in many small ways. Listen to it again."
    ),
    Kind.LITTLE_VOICE: translatable(
        "Much of this recording has no pitch to follow. Say all of it in a clear voice, without whispering."
    ),
    Kind.SKIPPED: translatable(
        "About {seconds:.0f} s of the model's words seem to be missing here, which lowers the score."
    ),
    Kind.EXTRA_SPEECH: translatable(
        "This part sounds like a false start, a repeat or other words. It was not scored."
    ),
    Kind.SLOW: translatable("You speak at about {percent:.0f}% of the model's speed. Try it faster."),
    Kind.FAST: translatable("You speak at about {percent:.0f}% of the model's speed. Try it more slowly."),
}
MISSING_PART = {
    "beginning": translatable(
        "The beginning of the sentence is missing, which lowers the score. Record all of it."
    ),
    "end": translatable("The end of the sentence is missing, which lowers the score. Record all of it."),
}

# In place of those above, where the words are known.
_MISSING_WORDS = translatable("‘{words}’ is missing, which lowers the score. Record the whole sentence.")
NAMING_WORDS = {
    Kind.INCOMPLETE: _MISSING_WORDS,
    Kind.SKIPPED: _MISSING_WORDS,
    Kind.MISSING_WORD: translatable("‘{words}’ seems to be missing. Say every word."),
    Kind.BROKEN_OFF: translatable("Keep going after ‘{words}’; you break off where the model goes on."),
    Kind.LONG_PAUSE: translatable(
        "Pause less after ‘{words}’; you stop for {seconds:.1f} s, longer than the model."
    ),
}
PAUSE_INSIDE_WORD = translatable("Keep going on ‘{words}’; you break off there, and the model does not.")

# A teacher's terms, by what pitch does to the language's words.
IN_TEACHERS_TERMS = {
    Prosody.STRESS: {
        Kind.EXTRA_ACCENT: translatable("Put less stress {where}; your voice peaks well above the model's."),
        Kind.MISSING_ACCENT: translatable(
            "Put more stress {where}; the model's voice goes up to a peak, and yours stays lower."
        ),
        Kind.STRESSED: translatable("Put less stress {where}; you are louder and slower than the model."),
        Kind.UNSTRESSED: translatable("Put more stress {where}; you are fainter and quicker than the model."),
    },
    Prosody.PITCH_ACCENT: {
        Kind.RISE_FOR_FALL: translatable("Make the drop in pitch {where}; yours rises."),
        Kind.MISSING_FALL: translatable("Make the drop in pitch {where}; yours stays level."),
        Kind.WEAK_FALL: translatable("Make the drop in pitch deeper {where}, as the model does."),
        Kind.EXTRA_FALL: translatable("Make no drop in pitch {where}; the model's stays level."),
    },
}
CHECK_THE_TONE = translatable("Listen to the tone of ‘{words}’.")

CLOSE_MELODY = translatable("Well done: your melody is close to the model's.")
CLOSE_IN_THE_REST = translatable("Well done: most of your melody is close to the model's.")
CLOSE_TONES = translatable("Well done: your tones are close to the model's.")
GOOD_FALL = translatable("Your voice falls at the end, as the model's does.")
GOOD_RISE = translatable("Your voice rises at the end, as the model's does.")
GOOD_RHYTHM = translatable("Your rhythm follows the model's.")

# English errors are worded where they arise, with their particulars. Other languages get these.
RECORDING_ERRORS = {
    ErrorCode.UNREADABLE_AUDIO: translatable("“{file}” cannot be read. Save it again as WAV, MP3 or M4A."),
    ErrorCode.NO_AUDIO_TRACK: translatable("“{file}” has no sound. Record it again with the microphone on."),
    ErrorCode.TRUNCATED_AUDIO: translatable("“{file}” is incomplete. Upload it again."),
    ErrorCode.TOO_LONG: translatable("“{file}” is too long. Trim it or split it."),
    ErrorCode.NO_SPEECH: translatable(
        "No voice is heard in “{file}”. Check the microphone, and record it again aloud."
    ),
    ErrorCode.STEADY_PITCH: translatable(
        "“{file}” holds one steady pitch, like a beep or a hum. Record the sentence again."
    ),
}
