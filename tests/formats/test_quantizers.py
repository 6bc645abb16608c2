"""What the quantizers' lines add up to: runs, passes, experts, and logs that are damaged."""

import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobwatch.model import caps
from jobwatch.model.alerts import OWN_FAULT
from jobwatch.parsers.formats.quantizers import FORMATS
from support.logs import SAMPLES, job_of, reader_of, summary_of


def runs_of(log):
    return list(job_of(log).quantizations.runs.values())


def autogptq(total, upto=None):
    return "".join(
        f"INFO - Quantizing mlp.fc in layer {number}/{total}...\n"
        for number in range(1, (upto or total) + 1)
    )


def exl3(*names):
    return "".join(f" -- Quantized: {name}  bpw: 4.00  proxy_err: 0.001\n" for name in names)


def test_hundreds_of_experts_are_one_row_for_each_kind_with_exact_sums():
    log = "".join(
        f"INFO - Quantizing mlp.experts.{expert}.{kind} in layer 1/2...\n" * 2
        + f"INFO - duration: 0.5\nINFO - avg loss: {900 if expert == 77 else 1}\n"
        for kind in ("up_proj", "down_proj")
        for expert in range(300)
    )
    job = job_of(log)
    (layer,) = job.quantizations.runs.newest().layers.values()
    assert list(layer.tensors) == ["mlp.experts.*.up_proj", "mlp.experts.*.down_proj"]
    assert (layer.tensor_count, layer.figure("seconds"), layer.figure("error")) == (600, 300, 900)
    assert layer.tensors["mlp.experts.*.up_proj"].place.line == 78 * 4
    assert job.caps_hit() == []


def test_an_expert_reported_twice_counts_once_and_bits_are_the_mean():
    line = " -- Quantized: model.layers.0.moe.experts.{}.w1  bpw: {}  [2.00 s]\n"
    (run,) = runs_of(line.format(0, 2) + line.format(1, 5) * 2)
    (layer,) = run.layers.values()
    assert (layer.tensor_count, layer.figure("seconds"), layer.figure("bits")) == (2, 4, 3.5)


def test_an_error_that_is_no_number_is_the_layers_worst():
    log = "".join(
        f"0 mlp.{name}\nQuantizing ...\nerror {error}\n"
        for name, error in (("a", 1.5), ("b", math.nan), ("c", 2.5))
    )
    assert summary_of(log)["quantizations"][0]["layers"][0]["error"] == "nan"


def test_an_absurd_layer_is_left_out_and_reported():
    job = job_of(exl3("model.layers.0.fc", "model.layers.999999999.fc") + " -- All done\n")
    run = job.quantizations.runs.newest()
    assert (len(run.layers), run.facts.layers_total) == (1, 1)
    assert job.caps_hit() == ["Only 1,024 layers of a run are kept; 1 line named others"]


def test_an_absurd_total_stays_unknown():
    (run,) = runs_of("INFO - Start quantizing layer 1/999999999\n")
    assert run.facts.layers_total is None


def test_a_layer_with_too_many_kinds_of_tensor_says_so():
    job = job_of(exl3(*(f"model.layers.0.w{n}x" for n in range(caps.TENSORS_PER_LAYER + 3))))
    (layer,) = job.quantizations.runs.newest().layers.values()
    assert len(layer.tensors) == caps.TENSORS_PER_LAYER
    assert job.caps_hit() == ["Only 64 kinds of tensor in a layer are kept; 3 lines named others"]


def test_the_total_is_unknown_until_the_run_finishes_and_counts_every_tower():
    log = exl3("visual.blocks.1.fc", "model.layers.2.fc")
    assert runs_of(log)[0].facts.layers_total is None
    assert runs_of(log + " -- All done\n")[0].facts.layers_total == 5


@pytest.mark.parametrize(
    "log",
    [
        " -- Layer: model.layers.0 (MLP)\n -- Layer: model.layers.1 (MLP)\n"
        " -- Layer: model.layers.2 (MLP)\n -- Quantizing...\n -- Layer: model.layers.0 (MLP)\n",
        "".join(f"INFO - Smoothing with model.layers.{n}.norm\n" for n in range(3))
        + "INFO - Quantizing model.layers.0.fc using 8 samples\n",
    ],
    ids=["ExLlamaV2", "llm-compressor"],
)
def test_a_second_pass_fills_the_same_map_again(log):
    (run,) = runs_of(log)
    assert run.facts.phase == "quantizing"
    assert [layer.done for layer in run.layers.values()] == [False] * 3


@pytest.mark.parametrize(
    "first", [autogptq(4), autogptq(4, upto=3), autogptq(4) + "Model packed.\n", autogptq(6, 1)]
)
def test_a_second_model_is_a_second_run(first):
    _, second = runs_of(first + autogptq(4, upto=2))
    assert len(second.layers) == 2


def test_a_whole_measuring_pass_shows_the_total():
    log = " -- Layer: model.layers.6 (MLP)\n -- Layer: model.norm (RMSNorm)\n -- Quantizing...\n"
    assert runs_of(log)[0].facts.layers_total == 7


def test_a_recording_read_twice_is_two_equal_runs():
    log = (SAMPLES / "recorded/llama-quantize.log").read_bytes()
    first, second = runs_of(log * 2)
    assert first.finished and first.facts == second.facts
    assert first.facts.layers_total == len(second.layers)


def test_the_last_frames_of_two_notebook_cells_are_two_runs():
    frame = "AWQ: 100%|██████████| 4/4 [{}<00:00, 9.00s/it]\n"
    runs = runs_of(frame.format("00:36") + frame.format("00:52"))
    assert [run.facts.seconds for run in runs] == [36, 52]


def test_a_rank_that_lags_begins_no_run():
    line = "[rank{}]: INFO - Start quantizing layer {}/8\n"
    assert len(runs_of(line.format(0, 1) + line.format(0, 4) + line.format(1, 1))) == 1


def test_optimum_driving_gptqmodel_is_one_run():
    log = "".join(
        f"\rQuantizing model.layers blocks : {25 * n:3}%|█| {n}/4 [00:0{n}<00:04,  1.00s/it]\n"
        + f"INFO  | gptq | {n} | mlp.fc | 0.{n + 1} | 128 | 0.01 | 0.9 | 0.1 |\n" * (n < 4)
        for n in range(5)
    )
    (run,) = runs_of(log)
    assert (run.tool, run.finished) == ("optimum", True)
    assert [layer.figure("error") for layer in run.layers.values()] == [0.1, 0.2, 0.3, 0.4]


def test_optimum_has_not_succeeded_while_it_packs():
    log = (
        "INFO:optimum.gptq.quantizer:Start quantizing block model.layers 2/2\n"
        "Quantizing model.layers blocks : 100%|██████████| 2/2 [00:08<00:00,  4.00s/it]\n"
    )
    assert summary_of(log)["outcome"] == "unfinished"
    assert summary_of(log + "INFO:optimum.gptq.quantizer:Model packed.")["outcome"] == "succeeded"


def test_gptqmodels_closing_list_of_modules_is_no_second_run():
    modules = "".join(
        f"INFO  {{'process': 'gptq', 'layer': {n}, 'module': 'mlp.fc', 'feat: in, out': '512, 1024',"
        " 'dtype: size': 'bf16: 1.0MB', 'loss': '0.5', 'time': '2.000'}\n"
        for n in range(4)
    )
    (run,) = runs_of(modules * 2)
    figures = run.layers["text", 0].tensors["mlp.fc"].figures
    assert (figures.shape, figures.bytes_before, figures.seconds) == ((512, 1024), 2**20, 2)


def test_two_tools_that_share_a_log_keep_a_run_each():
    log = "".join(
        f"INFO - Start quantizing layer {n + 1}/4\n" + exl3(f"model.layers.{n}.fc")
        for n in range(4)
    )
    assert [(run.tool, len(run.layers)) for run in runs_of(log)] == [
        ("AutoGPTQ", 4),
        ("ExLlamaV3", 4),
    ]


def test_the_tensor_in_hand_is_shown_while_its_row_is_unfinished():
    reader = reader_of("[  9/ 30] blk.0.ffn_up.weight - [ 512, 2048, 1, 1], type = f16, ")
    reader.feed(b"converting to q4_K .. ")
    tensor = reader.snapshot().quantizations.runs.newest().in_hand
    assert (tensor.name, tensor.figures.shape, tensor.done) == ("ffn_up", (512, 2048), False)
    reader.feed(b"size =     2.00 MiB ->     0.50 MiB\n")
    tensor = reader.snapshot().quantizations.runs.newest().in_hand
    assert (tensor.figures.dtype, tensor.figures.bytes_after, tensor.done) == ("q4_K", 2**19, True)


def test_mlcs_buffered_arguments_may_come_after_its_end():
    (run,) = runs_of(
        "INFO auto_weight.py:71: Finding weights in: wren\n"
        "INFO convert_weight.py:166: Saved to directory: out\n"
        "Weight conversion with arguments:\n"
        "  --quantization    NoQuantize(name='q0f16', kind='no-quant')\n"
    )
    assert (run.finished, run.facts.scheme) == (True, "q0f16")


def test_a_script_that_is_still_evaluating_has_not_succeeded():
    summary = summary_of("1 fc1\nQuantizing ...\ntime 1.0\nerror 2.0\nEvaluating ...\n0\n")
    assert (summary["outcome"], summary["quantizations"][0]["layers_total"]) == ("unfinished", 2)


@pytest.mark.parametrize(
    "line",
    [
        "model.layers.0.mlp.up_proj.weight torch.Size([11008, 4096])",
        "llama_model_loader: - kv   4:   llama.block_count u32   = 32",
        "3 mlp.up_proj",
        "Layer 3: self_attn.q_proj has no gradient",
        "duration: 12.5",
        "Duration: 12.50 seconds",
        " -- Finished",
        "Model packed.",
        "Wrote model.bin",
        "Quantized model size: 3.20 MB",
        "Input directory: /data",
        "weights = [1]0.5,[2]0.25,",
        "Processed model wren in 3s",
        "Done.",
    ],
)
def test_a_line_that_any_program_may_print_is_not_a_quantizers(line):
    matches = reader_of(line + "\n").parser.matches
    assert not {format_.name for format_ in FORMATS} & set(matches)


EXAMPLES = [
    pytest.param(example.log, id=f"{format_.name}-{number}")
    for format_ in FORMATS
    for number, example in enumerate(format_.examples)
]


def figures(log):
    return re.sub(r"'(?:line|offset)': \d+", "", repr(summary_of(log)["quantizations"]))


@pytest.mark.parametrize("log", EXAMPLES)
def test_collapsed_spaces_and_crlf_change_nothing(log):
    pasted = re.sub(r"(?m)^ ", "", re.sub(r" +", " ", log)).replace("\n", "\r\n")
    assert figures(pasted) == figures(log)


@pytest.mark.parametrize("log", EXAMPLES)
@settings(max_examples=1)
@given(chance=st.randoms(use_true_random=True))
def test_odd_numbers_and_lost_lines_break_no_format(log, chance):
    odd = ["0", "999999999", "9" * 400, "nan", "inf", "-1", "1e999", ""]

    def damage(number):
        return chance.choice(odd) if chance.random() < 0.15 else number[0]

    lines = [line for line in log.split("\n") * 30 if chance.random() < 0.8]
    damaged = re.sub(r"\d+(?:\.\d+)?", damage, "\n".join(lines))
    assert not [each for each in summary_of(damaged)["alerts"] if OWN_FAULT in each["text"]]
    quick, thorough = job_of(damaged), job_of(damaged, prefilter=False)
    assert repr(quick.quantizations) == repr(thorough.quantizations)


def test_a_cause_holds_nothing_of_omniquants_prefix():
    log = "[2026-01-05 10:00:50 root](omniquant.py 274): INFO Loss is NAN, stopping training\n"
    assert summary_of(log)["cause"]["text"] == "Loss is NAN, stopping training"


def test_a_row_that_the_console_broke_in_two_is_read_whole():
    head = "[   1/   9]    blk.0.attn_q.weight - [   64,    64,     1,     1],"
    rest = "type =    f16, converting to q8_0 .. size =     2.00 MiB ->     1.00 MiB\n"
    [broken], [whole] = (summary_of(head + joint + rest)["quantizations"] for joint in "\n ")
    assert broken["layers"][0]["bytes_after"] == whole["layers"][0]["bytes_after"] == 2**20


def test_quarot_has_succeeded_only_once_it_has_evaluated():
    log = "\r(RtN Quant.) Layers: 100%|####| 4/4 [00:08<00:00,  2.00s/it]\n"
    assert summary_of(log)["outcome"] == "unfinished"
    assert summary_of(log + "WIKITEXT2 PPL: 6.5\n")["outcome"] == "succeeded"


def test_exllamav3s_outline_gives_the_depth_unless_it_has_lost_its_indents():
    log = """\
 -- Creating new job
 -- Created model instance:
     - WrenModel
         - TransformerBlock
         - [3x]
             - [2x] TransformerBlock
                 - [4x] Linear
             - TransformerBlock
 -- Loading unquantized module: model.layers.0
"""
    totals = [
        summary_of(each)["quantizations"][0]["layers_total"]
        for each in (log, re.sub(" +", " ", log))
    ]
    assert totals == [10, None]
