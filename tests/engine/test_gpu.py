"""These tests need a real GPU. `tests/api/test_devices.py` tests the choice of one with stand-ins."""

import pytest
import timm
import torch

import bench

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("model", ["untrained:resnet18", "untrained:vit_tiny_patch16_224"])
def test_a_gpus_scores_are_a_cpus_at_every_layer(model):
    on_cpu, on_gpu = (
        bench.run(model, "dmts", layer=["all", None], device=device, force=True) for device in ("cpu", "cuda")
    )
    assert {result.provenance.engine for result in on_gpu} == {"torch on cuda"}
    assert [result.key for result in on_gpu] == [result.key for result in on_cpu]
    for name in ("human_match", "accuracy", "choice_time_r"):
        expected = [result.measures[name].value for result in on_cpu]
        assert [result.measures[name].value for result in on_gpu] == pytest.approx(expected, abs=1e-3), name


def test_a_live_module_on_a_gpu_and_the_gpus_settings_are_left_as_they_were():
    net = timm.create_model("resnet18").cuda().train()
    weights = {key: value.clone() for key, value in net.state_dict().items()}
    random_state, tf32 = torch.cuda.get_rng_state(), torch.backends.cudnn.allow_tf32
    (result,) = bench.run(net, "dmts", quick=True)
    assert result.provenance.engine == "torch on cuda"
    assert net.training
    torch.testing.assert_close(dict(net.state_dict()), weights, rtol=0, atol=0)
    assert torch.equal(torch.cuda.get_rng_state(), random_state)
    assert torch.backends.cudnn.allow_tf32 == tf32
