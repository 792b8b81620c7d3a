// Every sentence that a participant sees. Change only what stands between the double quotes, and save as UTF-8.
// Write \" for a quote mark. A list in square brackets has one entry for each paragraph. HTML is shown as text.
const TEXTS = {
  language: "en",
  title: "Picture puzzles",

  consent: [
    "Replace this with your lab's consent text, in the file texts.js.",
    "We record which picture you choose, and how long that takes.",
  ],
  agree: "I agree",
  decline: "I do not agree",
  declined: ["Nothing was recorded. You can close this page."],

  age: "Age in years",
  group: "Group",
  next: "Go on",
  loading: "Loading the pictures",
  loading_failed: ["Some pictures could not be loaded. Please check your connection, and load this page again."],

  instruction: [
{% if trials.paradigm == "match_to_sample" %}
    "First you see one picture. Look at it until you can remember it, then touch it or press the space bar.",
    "It goes away for a moment. Then you see some more.",
{% elif trials.paradigm == "which_has_more" %}
    "You will see pictures one after the other, each for just a moment. Do not try to count.",
{% else %}
    "You will see some pictures.",
{% endif %}
    {{ trials.instruction | quoted }},
{% if trials.paradigm == "which_has_more" %}
    "Touch or click its number, or press that key. If you are not sure, guess. Let us practise first.",
{% else %}
    "Touch it, click it, or press its letter. If you are not sure, guess. Let us practise first.",
{% endif %}
  ],
  question: {{ trials.instruction | quoted }},
{% if trials.paradigm == "match_to_sample" %}
  remember: "Remember this picture. Then touch it, or press the space bar.",
{% endif %}
  right: "Yes, that is the one!",
  wrong: "Not quite. It was the one with the tick.",
  begin: ["Well done. Now the real puzzles begin.", "From here on, you will not be told whether you were right."],
  pause: ["Time for a short break.", "Go on when you are ready."],
  resume: ["Welcome back. You can go on where you stopped."],
  someone_else: "Start again with someone else",

  saving: ["Saving your answers. Please keep this page open."],
  sent: ["That was all. Thank you!", "Your answers are saved."],
  downloaded: ["That was all. Thank you!", "Your answers were saved as a file. Please give it to the researcher."],
  download_again: "Save the file again",
  finish: "Finish",
};
