"""A result carries its task's description, so that it can be read without the plugin."""

from bench.api.result import TaskInfo
from bench.api.task import Task


def about(task: Task) -> TaskInfo:
    return TaskInfo(
        title=task.title or task.name,
        summary=task.summary,
        caveat=task.caveat,
        headline=task.headline,
        measures=dict(task.measures),
        resampled=task.resampled,
        ranges=dict(task.ranges),
    )
