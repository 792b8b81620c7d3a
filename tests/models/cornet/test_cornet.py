import pytest
import torch
from torch.nn import functional

import bench
from bench.api.files import cache_dir, file_digest
from bench_cornet.network import cornet_s

FILE = "cornet_s-1d3f7974.pth"


def described(weights, images):
    """Each area's output, computed straight from the description."""

    def layer(x, convolution, norm, stride=1):
        kernel = weights[f"{convolution}.weight"]
        x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        parts = [weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]
        return functional.batch_norm(x, *parts)

    x = functional.max_pool2d(layer(images, "V1.conv1", "V1.norm1", 2).relu(), 3, 2, 1)
    outputs = {"V1": (x := layer(x, "V1.conv2", "V1.norm2").relu())}
    for area, passes in (("V2", 2), ("V4", 4), ("IT", 2)):
        x = functional.conv2d(x, weights[f"{area}.conv_input.weight"])
        for t in range(passes):
            branch = layer(x, f"{area}.conv1", f"{area}.norm1_{t}").relu()
            branch = layer(branch, f"{area}.conv2", f"{area}.norm2_{t}", 2 if t == 0 else 1).relu()
            branch = layer(branch, f"{area}.conv3", f"{area}.norm3_{t}")
            x = (branch + (layer(x, f"{area}.skip", f"{area}.norm_skip", 2) if t == 0 else x)).relu()
        outputs[area] = x
    return outputs


def test_it_has_the_published_keys_and_parameter_count(published):
    with torch.device("meta"):
        net = cornet_s()
        assert net(torch.zeros(2, 3, 224, 224)).shape == (2, 1000)
    assert sum(parameter.numel() for parameter in net.parameters()) == 53_416_616
    assert {key: value.shape for key, value in net.state_dict().items()} == {k: v.shape for k, v in published.items()}


def test_a_file_gives_the_described_features(published, save, tmp_path):
    (model,) = bench.resolve(f"cornet-s={save(published, tmp_path / 'mine.pth')}")
    network, images = model.load(), torch.randn(1, 3, 40, 40, generator=torch.Generator().manual_seed(1))
    expected = described(published, images)
    assert model.name == "cornet-s=mine.pth"
    assert list(network.layers) == list(expected)
    with torch.no_grad():
        torch.testing.assert_close(network.module(images), expected["IT"].mean((2, 3)), rtol=1e-3, atol=1e-4)
        torch.testing.assert_close(network.layers["V4"](images), expected["V4"], rtol=1e-3, atol=1e-4)


def test_a_file_without_one_pass_is_refused(published, save, tmp_path):
    partial = {key: value for key, value in published.items() if "V4.norm2_3" not in key}
    with pytest.raises(bench.BenchError, match=r"missing \(V4.norm2_3"):
        bench.resolve(f"cornet-s={save(partial, tmp_path / 'partial.pth')}")[0].load()


def test_a_missing_file_is_a_wrong_call(tmp_path):
    with pytest.raises(bench.UsageError, match="is not a file"):
        bench.resolve(f"cornet-s={tmp_path / 'absent.pth'}")


def test_the_weights_are_downloaded_once(published, save, mirror):
    folder, asked = mirror
    served = save(published, folder / FILE)
    (model,) = bench.resolve("cornet-s")
    assert asked == []
    assert model.fingerprint() == model.fingerprint() == file_digest(served)
    assert asked == [f"/{FILE}"]


@pytest.mark.parametrize(("page", "cause"), [(None, "404"), (b"<html>Sign in</html>", "not that file")])
def test_a_failed_download_keeps_nothing_and_says_what_to_do(mirror, page, cause):
    if page:
        (mirror[0] / FILE).write_bytes(page)
    with pytest.raises(bench.BenchError, match=f"{cause}.*BENCH_CORNET_MIRROR.*cornet-s=FILE"):
        bench.resolve("cornet-s")[0].load()
    assert not (cache_dir("downloads") / FILE).exists()


def test_a_damaged_download_is_named(mirror):
    cache_dir("downloads").mkdir(parents=True)
    (cache_dir("downloads") / FILE).write_bytes(b"\x80\x02")
    with pytest.raises(bench.BenchError, match=f"Delete .*{FILE} to download it again"):
        bench.resolve("cornet-s")[0].load()
