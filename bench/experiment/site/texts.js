// Every sentence that the page shows. Change only what stands between the double quotes, and save as UTF-8.
// Write \" for a quote mark. A list in square brackets has one entry for each paragraph. HTML is shown as text.
const TEXTS = {
  // With a language such as "ar" or "he", the page reads from right to left.
  language: "en",
  title: "Picture puzzles",

  consent: [
    "Replace this with your lab's consent text, in the file texts.js.",
    "We record which picture you choose, and how long that takes.",
  ],
  agree: "I agree",
  decline: "I do not agree",
  declined: ["Nothing was recorded. You can close this page."],

  participant: "Participant's id",
  age: "Age in years",
  group: "Group",
  wrong_age: "Please give the age as a number, such as 6 or 6.5.",
  missing: "Please fill this in.",
  next: "Go on",
  loading: "Loading the pictures",
  loading_failed: ["Some pictures have not arrived yet. We keep trying, so please check your connection and keep this page open."],

  instruction: [
{% if trials.paradigm == "match_to_sample" %}
    "First you see one picture. Look at it until you can remember it, then touch it or press the space bar.",
    "It goes away for a moment. Then you see some more.",
{% elif trials.paradigm == "which_has_more" %}
    "You will see pictures one after the other, each for just a moment. Do not try to count.",
    "Each picture has a number and a colour.",
{% else %}
    "You will see some pictures.",
{% endif %}
    {{ trials.instruction | quoted }},
{% if easy.instruction != trials.instruction %}
    "The practice and a few easy puzzles have another question. The question always stands above the pictures.",
{% endif %}
{% if trials.paradigm == "which_has_more" %}
    "Touch or click the button with its number and colour, or press that number's key. If you are not sure, guess. Let us practise first.",
{% else %}
    "Touch it, click it, or press its letter. If you are not sure, guess. Let us practise first.",
{% endif %}
  ],
  question: {{ trials.instruction | quoted }},
{% if easy.instruction != trials.instruction %}
  easy_question: {{ easy.instruction | quoted }},
{% endif %}
{% if trials.paradigm == "match_to_sample" %}
  remember: "Remember this picture. Then touch it, or press the space bar.",
{% endif %}
  right: "Yes, that is the one!",
  wrong: "Not quite. It was the one with the tick.",
  begin: ["Well done. Now the real puzzles begin.", "From here on, you will not be told whether you were right."],
  pause: ["Time for a short break.", "Go on when you are ready."],
  resume: ["Welcome back. You can go on where you stopped."],
  started: "Started",

  // The last page, where the answers go into a file.
  thanks: ["That was all. Thank you!"],
  was_stopped: ["This session was stopped before its end. Thank you for taking part!"],
  repeated: ["This id has already taken part in this study, so there is no new test."],
  file_offered: ["The browser was asked to save the answers as this file:"],
  check_file: ["Please check that it is among the downloads, and give it to the researcher."],
  download_again: "Save the file again",

  // Under JATOS.
  not_connected: ["The study could not reach its server. Please check your connection, and load this page again."],
  declined_in_jatos: ["No answers were recorded. You can close this page."],
  saving: ["Saving your answers. Please keep this page open."],
  not_sent: ["The server has not confirmed your answers yet. We keep trying, so please keep this page open.", "If this goes on, open the study's link again in this browser, or save the file and send it to the researcher."],
  try_again: "Try again",
  save_file: "Save the file",
  sent: ["That was all. Thank you!", "Your answers are saved."],
  finish: "Finish",
  not_ended: ["Your answers are saved, but the server could not finish the study. Please try again in a moment."],

  // When the page cannot go on.
  interrupted: ["This page was left, or opened again in another tab. It records nothing until you go on."],
  stale: ["This page is out of date, and records nothing.", "Please ask the researcher, or open your own link again."],
  no_storage: ["This browser cannot keep answers, because its storage is blocked or full. So the test cannot begin.", "Please allow this site to store data, or use another browser."],
  storage_failed: ["This browser can keep no more answers, so the test has stopped.", "Please save the answers so far, and give the file to the researcher."],

  // For the researcher.
  someone_else: "Start again with someone else",
  sure_to_start: ["Start again with someone else?"],
  next_group: ["The next participant will be in this group. For another group, open its address."],
  sure_to_stop: ["Stop this session, and save it as unfinished?"],
  for_researcher: ["This page is for the researcher."],
  type_code: "To confirm, type",
  confirm: "Confirm",
  wrong_code: "That is another number.",
  back: "Go back",
  sessions: "Sessions in this browser",
  no_sessions: "There are none of this study.",
  save_today: "Save them today. A browser may erase them: Safari does after seven days without a visit.",
  other_sessions: "From another folder, export or release",
  save_all: "Save all in one file",
  stop: "Stop",
  finished: "finished",
  unfinished: "unfinished",
  stopped: "stopped",
  pilot: "pilot",
  too_fast: "very fast answers:",
  not_counted: "answers that do not count:",
};
