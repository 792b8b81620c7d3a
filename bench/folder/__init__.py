"""A lab's folder is a task, made of its `task.toml`, its table of trials and its pictures."""
