from types import SimpleNamespace

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import bench
from bench.kit.torch_state import seeded
from toys import Bars, assert_same_features, features, normalised

SMALL = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
VISION = SMALL | {"image_size": 32, "patch_size": 8}
TOWERS = {"vision_config": VISION, "text_config": SMALL}
MEAN, STD = (0.2, 0.5, 0.7), (0.3, 0.4, 0.5)
MODELS = {
    "vit": (lambda: hf.ViTForImageClassification(hf.ViTConfig(**VISION)), lambda m, x: m.vit(x)[0][:, 0]),
    "dinov2": (lambda: hf.Dinov2Model(hf.Dinov2Config(**VISION)), lambda m, x: m(x).pooler_output),
    "resnet": (
        lambda: hf.ResNetForImageClassification(hf.ResNetConfig(hidden_sizes=[8, 16], depths=[1, 1])),
        lambda m, x: m.resnet(x).pooler_output.flatten(1),
    ),
    "clip": (lambda: hf.CLIPModel(hf.CLIPConfig(**TOWERS)), lambda m, x: m.get_image_features(x).pooler_output),
    "clip-tower": (lambda: hf.CLIPVisionModelWithProjection(hf.CLIPVisionConfig(**VISION)), lambda m, x: m(x)[0]),
    "siglip": (lambda: hf.SiglipModel(hf.SiglipConfig(**TOWERS)), lambda m, x: m.get_image_features(x).pooler_output),
    "mae": (lambda: hf.ViTMAEModel(hf.ViTMAEConfig(**VISION)), None),
}


def saved(kind, folder, processor=None):
    with seeded():
        model = (MODELS | UNUSUAL)[kind][0]().eval()
    model.save_pretrained(folder)
    own = hf.ViTImageProcessor(size={"height": 32, "width": 32}, image_mean=MEAN, image_std=STD)
    (processor or own).save_pretrained(folder)
    return model


@pytest.mark.parametrize("kind", [kind for kind, (_, embed) in MODELS.items() if embed])
def test_a_spec_and_a_live_module_give_the_librarys_own_embedding_on_the_fast_path(kind, tmp_path, capsys):
    model = saved(kind, tmp_path)
    expected = MODELS[kind][1](model, normalised(32, MEAN, STD))
    assert_same_features(features(f"transformers:{tmp_path}", eager=False), expected)
    assert "plain torch" not in capsys.readouterr().err
    live = type(model).from_pretrained(tmp_path).train()
    before = list(live.state_dict())
    from_spec, from_live = (
        bench.run(each, Bars(), layer=["all", None], eager=True) for each in (f"transformers:{tmp_path}", live)
    )
    for one, other in zip(from_spec, from_live, strict=True):
        assert one.setup.layer == other.setup.layer
        assert one.subject.weights == other.subject.weights
        assert one.subject.probes == pytest.approx(other.subject.probes, rel=1e-4)
    assert len(from_spec) == (5 if "clip" in kind else 3)
    assert from_spec[0].model == f"transformers:{tmp_path.name}"
    assert live.training
    assert list(live.state_dict()) == before


STAGES = {"hidden_sizes": [8, 16, 24, 32], "depths": [1] * 4}
UNUSUAL = {
    "a trained pooler": (
        lambda: hf.Data2VecVisionForImageClassification(hf.Data2VecVisionConfig(**VISION)),
        lambda m, x: m.data2vec_vision(x).pooler_output,
    ),
    "no pooler": (
        lambda: hf.BeitForMaskedImageModeling(hf.BeitConfig(**VISION)),
        lambda m, x: m.beit(x).last_hidden_state[:, 0],
    ),
    "a classifier that pools": (
        lambda: hf.CLIPForImageClassification(hf.CLIPConfig(**TOWERS)),
        lambda m, x: m.vision_model(x).last_hidden_state[:, 1:].mean(1),
    ),
    "a body without the embeddings": (
        lambda: hf.DINOv3ViTModel(hf.DINOv3ViTConfig(**VISION, num_register_tokens=4)),
        lambda m, x: m(x).pooler_output,
    ),
    "patches of two sides": (
        lambda: hf.HieraModel(hf.HieraConfig(embed_dim=8, image_size=[32, 32], depths=[1] * 4)),
        lambda m, x: m(x).pooler_output,
    ),
    "stages in lists": (
        lambda: hf.PoolFormerModel(hf.PoolFormerConfig(**STAGES)),
        lambda m, x: m(x).last_hidden_state.mean((2, 3)),
    ),
    "a norm before the classifier": (
        lambda: hf.PoolFormerForImageClassification(hf.PoolFormerConfig(**STAGES)),
        lambda m, x: m.norm(m.poolformer(x).last_hidden_state).mean((2, 3)),
    ),
    "a classifier of two pooled vectors": (
        lambda: hf.Dinov2ForImageClassification(hf.Dinov2Config(**VISION)),
        lambda m, x: torch.cat([(tokens := m.dinov2(x).last_hidden_state)[:, 0], tokens[:, 1:].mean(1)], 1),
    ),
    "a projection of every token": (
        lambda: hf.FlavaModel(hf.FlavaConfig(image_config=VISION, text_config=SMALL, multimodal_config=SMALL)),
        lambda m, x: m.image_projection(m.image_model(x).last_hidden_state[:, 0]),
    ),
    "a family that also writes text": (
        lambda: hf.BlipModel(hf.BlipConfig(**TOWERS)),
        lambda m, x: m.visual_projection(m.vision_model(x).pooler_output),
    ),
    "as many tokens as channels": (
        lambda: hf.SiglipVisionModel(hf.SiglipVisionConfig(**VISION | {"hidden_size": 16})),
        lambda m, x: m(x).pooler_output,
    ),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_encoders_that_are_built_otherwise_give_their_own_embedding_and_have_layers(kind, tmp_path):
    model = saved(kind, tmp_path)
    expected = UNUSUAL[kind][1](model, normalised(32, MEAN, STD))
    found = features(f"transformers:{tmp_path}", ["all", None])
    assert_same_features(found.pop("default"), expected)
    assert_same_features(features(bench.Model("live", lambda: type(model).from_pretrained(tmp_path))), expected)
    assert len(found) >= 2


def test_a_result_says_that_dinov3s_pooled_output_is_its_class_token(tmp_path):
    saved("a body without the embeddings", tmp_path)
    (result,) = bench.run(f"transformers:{tmp_path}", Bars(), eager=True)
    assert result.subject.details["features"] == "the pooled output, which is the class token"


def test_a_hubs_revision_is_recorded_at_any_size(tmp_path, hub):
    saved("dinov2", tmp_path / "net")
    hub("lab/net", tmp_path / "net", "a" * 40)
    (result,) = bench.run("transformers:lab/net", Bars(), size=48, eager=True)
    assert result.subject.details["revision"] == f"lab/net@{'a' * 40}"


def test_the_random_pooler_that_automodel_adds_to_a_vit_is_not_read(tmp_path):
    saved("vit", tmp_path)
    live = hf.AutoModel.from_pretrained(tmp_path)
    assert_same_features(features(bench.Model("live", lambda: live)), features(f"transformers:{tmp_path}"), 0)
    assert live.pooler is not None


def test_inner_layers_are_the_librarys_hidden_states_and_clip_has_both_sides_of_its_projection(tmp_path):
    model, images = saved("clip", tmp_path), normalised(32, MEAN, STD)
    own = model.vision_model(images, output_hidden_states=True)
    found = features(f"transformers:{tmp_path}", "all")
    assert_same_features(found["vision_model.encoder.layers.0"], own.hidden_states[1][:, 1:].mean(1))
    assert_same_features(found["pre-projection"], own.pooler_output)
    assert_same_features(found["projection"], model.visual_projection(own.pooler_output))
    first = features(f"transformers:{tmp_path}", "vision_model.encoder.layers.0", pool="cls")
    assert_same_features(first, own.hidden_states[1][:, 0])


def test_another_size_resamples_the_position_embeddings(tmp_path):
    expected = saved("vit", tmp_path).vit(normalised(48, MEAN, STD), interpolate_pos_encoding=True)[0][:, 0]
    assert_same_features(features(f"transformers:{tmp_path}", size=48), expected)


def test_a_masked_autoencoder_sees_the_whole_image(tmp_path):
    saved("mae", tmp_path)
    unmasked = hf.ViTMAEModel.from_pretrained(tmp_path, mask_ratio=0.0)
    assert_same_features(features(f"transformers:{tmp_path}"), unmasked(normalised(32, MEAN, STD))[0][:, 0])


def test_a_hiera_that_was_saved_for_pretraining_sees_the_whole_image(tmp_path):
    config = hf.HieraConfig(embed_dim=8, image_size=[64, 64], depths=[1] * 4, num_query_pool=2, decoder_hidden_size=8)
    config.update({"decoder_depth": 1, "decoder_num_heads": 1})
    hf.HieraForPreTraining(config).save_pretrained(tmp_path)
    hf.ViTImageProcessor(size={"height": 64, "width": 64}, image_mean=MEAN, image_std=STD).save_pretrained(tmp_path)
    unmasked = hf.HieraModel.from_pretrained(tmp_path)(normalised(64, MEAN, STD)).last_hidden_state
    assert_same_features(features(f"transformers:{tmp_path}"), unmasked.mean(1))
    live = hf.HieraForPreTraining.from_pretrained(tmp_path)
    assert_same_features(features(bench.Model("live", lambda: live)), unmasked.mean(1))
    assert live.hiera.embeddings.is_mae


def test_a_model_that_needs_text_too_or_gives_no_one_vector_is_refused_for_that(tmp_path, monkeypatch):
    saved("dinov2", tmp_path)
    monkeypatch.setattr(
        hf.Dinov2Model, "forward", lambda _, pixel_values, **__: SimpleNamespace(pooler_output=pixel_values)
    )
    with pytest.raises(bench.BenchError, match="is not one vector an image"):
        features(f"transformers:{tmp_path}")
    hf.BlipForImageTextRetrieval(hf.BlipConfig(**TOWERS)).save_pretrained(tmp_path)
    with pytest.raises(bench.BenchError, match="BlipForImageTextRetrieval is no plain image encoder"):
        features(f"transformers:{tmp_path}")


def test_a_changed_processor_changes_the_fingerprint_and_the_features(tmp_path):
    saved("vit", tmp_path)
    (model,) = bench.resolve(f"transformers:{tmp_path}")
    before = model.fingerprint()
    raw = saved("vit", tmp_path, hf.ViTImageProcessor(size={"height": 32, "width": 32}, do_normalize=False))
    assert model.fingerprint() != before
    assert_same_features(features(model), raw.vit(normalised(32, 0, 1))[0][:, 0])


def test_what_would_not_run_as_its_makers_meant_is_refused(tmp_path):
    saved(
        "vit", tmp_path, hf.MobileViTImageProcessor(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    )
    with pytest.raises(bench.BenchError, match="such as swap them"):
        features(f"transformers:{tmp_path}")
    model = saved("vit", tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({key: value for key, value in weights.items() if "cls_token" not in key}, tmp_path / "model.safetensors")
    with pytest.raises(bench.BenchError, match=r"lack 1 of the network's tensors, such as vit\.embeddings\.cls_token"):
        features(f"transformers:{tmp_path}")
    with pytest.raises(bench.BenchError, match="not loaded by name"):
        bench.run(MODELS["vit"][0](), Bars())
    with pytest.raises(bench.BenchError, match="holds a module from transformers"):
        bench.run(torch.nn.Sequential(model), Bars())
    (tmp_path / "preprocessor_config.json").unlink()
    with pytest.raises(bench.BenchError, match="No image processor"):
        features(f"transformers:{tmp_path}")
    hf.LlavaConfig().save_pretrained(tmp_path)
    with pytest.raises(bench.BenchError, match="chat:MODEL"):
        features(f"transformers:{tmp_path}")


def test_another_librarys_model_is_answered_with_the_spec_that_works(tmp_path, cli, monkeypatch):
    saved("vit", tmp_path / "vit")
    monkeypatch.setattr(
        "bench_hub.Repository.first",
        lambda _, *files: (tmp_path / "vit" / files[0]) if files[0] == "config.json" else None,
    )
    for spec, works in (("local-dir:vit", f"transformers:{tmp_path}/vit"), ("hf-hub:lab/vit", "transformers:lab/vit")):
        done = cli("run", "-m", spec, "-t", "bars")
        assert done.status == 2
        assert done.err.strip().endswith(f"use {works}")


@pytest.mark.parametrize(("spec", "extra"), [("transformers:a/b", "transformers"), ("open_clip:a/b", "open-clip")])
def test_a_missing_library_is_answered_with_the_install_command(spec, extra, cli, monkeypatch):
    monkeypatch.setattr("bench.kit.extras.find_spec", lambda _: None)
    done = cli("run", "-m", spec, "-t", "bars")
    assert done.status == 2
    assert f'pip install ".[{extra}]"' in done.err
