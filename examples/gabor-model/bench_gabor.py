import bench


def load() -> bench.Network:
    import torch  # Here, so that commands which do not use this model stay quick.

    y, x = torch.meshgrid(*[torch.linspace(-2, 2, 15)] * 2, indexing="ij")
    angle = torch.arange(8).view(8, 1, 1, 1) * torch.pi / 8
    gabors = torch.exp(-(x**2 + y**2) / 2) * torch.sin(3 * (x * angle.cos() + y * angle.sin()))
    simple = torch.nn.Conv2d(3, 16, 15, stride=2, bias=False)
    simple.weight.data = torch.cat([gabors, -gabors]).repeat(1, 3, 1, 1)
    return bench.Network(torch.nn.Sequential(simple, torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(3)), size=128)


@bench.hookimpl
def bench_models() -> list[bench.Model]:
    return [bench.Model("gabor", load, note="Oriented edge detectors, pooled over nine regions.")]
