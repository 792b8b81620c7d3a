"""This is the CORnet-S network. Its submodules bear the names under which the published file stores their weights."""

from collections import OrderedDict

from torch import Tensor, nn

AREAS = ("V1", "V2", "V4", "IT")
WIDENING = 4


class Area(nn.Module):
    """An area is a bottleneck block that runs several times. Passes share convolutions, but not norms."""

    def __init__(self, inputs: int, channels: int, passes: int) -> None:
        super().__init__()
        wide, self.passes = WIDENING * channels, passes
        self.conv_input = nn.Conv2d(inputs, channels, 1, bias=False)
        self.skip = nn.Conv2d(channels, channels, 1, stride=2, bias=False)
        self.norm_skip = nn.BatchNorm2d(channels)
        self.conv1 = nn.Conv2d(channels, wide, 1, bias=False)
        self.conv2 = nn.Conv2d(wide, wide, 3, padding=1, bias=False)
        self.conv3 = nn.Conv2d(wide, channels, 1, bias=False)
        for time in range(passes):
            for place, width in enumerate((wide, wide, channels), 1):
                self.add_module(f"norm{place}_{time}", nn.BatchNorm2d(width))

    def forward(self, below: Tensor) -> Tensor:
        state: Tensor = self.conv_input(below)
        for time in range(self.passes):
            norm1, norm2, norm3 = (self.get_submodule(f"norm{place}_{time}") for place in (1, 2, 3))
            shortcut, stride = (state, 1) if time else (self.norm_skip(self.skip(state)), 2)
            branch = norm1(self.conv1(state)).relu()
            # The stride is an argument, not the module's state, so that calls may overlap.
            branch = norm2(nn.functional.conv2d(branch, self.conv2.weight, stride=stride, padding=1)).relu()
            state = (norm3(self.conv3(branch)) + shortcut).relu()
        return state


def _named(**parts: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(parts))


def cornet_s() -> nn.Sequential:
    return _named(
        V1=_named(
            conv1=nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False),
            norm1=nn.BatchNorm2d(64),
            relu1=nn.ReLU(),
            pool=nn.MaxPool2d(3, stride=2, padding=1),
            conv2=nn.Conv2d(64, 64, 3, padding=1, bias=False),
            norm2=nn.BatchNorm2d(64),
            relu2=nn.ReLU(),
        ),
        V2=Area(64, 128, passes=2),
        V4=Area(128, 256, passes=4),
        IT=Area(256, 512, passes=2),
        decoder=_named(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), linear=nn.Linear(512, 1000)),
    )
