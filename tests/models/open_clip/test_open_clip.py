import json

import open_clip
import pytest
from safetensors.torch import save_file

import bench
from bench.kit.torch_state import seeded
from bench_open_clip.names import catalogue
from toys import Bars, assert_same_features, features, normalised

MEAN, STD = (0.2, 0.5, 0.7), (0.3, 0.4, 0.5)
TEXT = {"context_length": 4, "vocab_size": 10, "width": 8, "heads": 1, "layers": 1}
TOWERS = {
    "vit": {"image_size": 32, "layers": 2, "width": 24, "head_width": 12, "patch_size": 8},
    "resnet": {"image_size": 64, "layers": [1, 1, 1, 1], "width": 8, "head_width": 32},
    "timm": {"image_size": 64, "timm_model_name": "test_convnext", "timm_pool": "", "timm_proj": "linear"},
}


def saved(folder, tower="vit", **more):
    folder.mkdir(exist_ok=True)
    config = {"embed_dim": 16, "vision_cfg": TOWERS[tower], "text_cfg": TEXT} | more
    (folder / "open_clip_config.json").write_text(
        json.dumps({"model_cfg": config, "preprocess_cfg": {"mean": MEAN, "std": STD}})
    )
    with seeded():
        model = open_clip.create_model(f"local-dir:{folder}", load_weights=False).eval()
    save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    return model


@pytest.mark.parametrize(("tower", "layers"), [("vit", 4), ("resnet", 5), ("timm", 6)])
def test_a_spec_and_a_live_module_give_what_encode_image_gives_on_the_fast_path(tower, layers, tmp_path, capsys):
    model, spec = saved(tmp_path, tower), f"open_clip:local-dir:{tmp_path}"
    expected = model.encode_image(normalised(TOWERS[tower]["image_size"], MEAN, STD))
    assert_same_features(features(spec, eager=False), expected)
    assert "plain torch" not in capsys.readouterr().err
    runs = [bench.run(each, Bars(), layer=["all", None], eager=True) for each in (spec, model, model.visual)]
    found = [[(r.setup.layer, r.subject.weights, r.measures) for r in run] for run in runs]
    assert len(found[0]) == layers + 1
    assert found[1] == found[0]
    assert found[2] == found[0]


def test_a_hubs_revision_is_recorded(tmp_path, hub):
    saved(tmp_path / "net")
    hub("lab/net", tmp_path / "net", "a" * 40)
    (result,) = bench.run("open_clip:hf-hub:lab/net", Bars(), eager=True)
    assert result.subject.details["revision"] == f"lab/net@{'a' * 40}"


def test_both_sides_of_the_projection_are_layers(tmp_path):
    model = saved(tmp_path)
    found = features(f"open_clip:local-dir:{tmp_path}", ["pre-projection", "projection", None])
    assert_same_features(found["pre-projection"] @ model.visual.proj.detach().numpy(), found["default"])
    assert_same_features(found["projection"], found["default"], 0)


def test_another_size_is_what_the_library_builds_for_it(tmp_path):
    saved(tmp_path)
    expected = open_clip.create_model(f"local-dir:{tmp_path}", force_image_size=48).encode_image(
        normalised(48, MEAN, STD)
    )
    assert_same_features(features(f"open_clip:local-dir:{tmp_path}", size=48), expected)


def test_a_tag_that_was_trained_with_quick_gelu_runs_with_it_from_a_spec_and_live(tmp_path, monkeypatch):
    meant = saved(tmp_path, quick_gelu=True)
    file = str(tmp_path / "open_clip_model.safetensors")
    tag = {"hf_hub": "lab/tiny/", "quick_gelu": True, "mean": MEAN, "std": STD}
    config = {"embed_dim": 16, "vision_cfg": TOWERS["vit"], "text_cfg": TEXT}
    monkeypatch.setitem(catalogue(), "Tiny/lab", tag)
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"lab": tag | {"file": file}})
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", config)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: file)
    monkeypatch.setattr("bench_open_clip.network.try_to_load_from_cache", lambda name, _: name == "lab/tiny" and file)
    with pytest.warns(UserWarning, match="QuickGELU mismatch"):
        careless = open_clip.create_model("Tiny", pretrained="lab").eval()
    images = normalised(32, MEAN, STD)
    expected, wrong = meant.encode_image(images), careless.encode_image(images)
    assert (expected - wrong).abs().max() > 1e-4 * expected.abs().max()
    for model in ("open_clip:Tiny/lab", bench.Model("live", lambda: careless)):
        assert_same_features(features(model), expected, 1e-5)
    careless.visual.class_embedding.data += 1
    assert_same_features(features(bench.Model("tuned", lambda: careless)), careless.encode_image(images), 1e-5)


def test_a_folder_without_weights_never_gives_a_random_network(tmp_path):
    saved(tmp_path)
    (tmp_path / "open_clip_model.safetensors").unlink()
    with pytest.raises(bench.BenchError, match="could not be loaded"):
        bench.run(f"open_clip:local-dir:{tmp_path}", Bars())


def test_names_are_resolved_or_answered_with_those_that_exist():
    assert bench.resolve("open_clip:ViT-B/32/OpenAI")[0].name == "open_clip:ViT-B-32/openai"
    with pytest.raises(bench.UsageError, match="Its weights are: ViT-B-32/openai"):
        bench.resolve("open_clip:ViT-B-32")
