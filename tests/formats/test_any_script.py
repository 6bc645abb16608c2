"""The general layer reader: what it believes, and whose each figure is. All lines are written."""

import pytest

from support.logs import job_of, summary_of

ANNOUNCED = "Starting quantization\n"


def layers(lines, count=3, first=0):
    """`lines` for each layer, with `{n}` counted from 0 and `{m}` from 1."""
    return "".join(lines.format(n=n, m=n + 1) + "\n" for n in range(first, first + count))


def runs_of(log):
    return summary_of(log)["quantizations"]


def run_of(log):
    (run,) = job_of(log).quantizations.runs.values()
    return run


def errors_of(log, number):
    tensors = run_of(log).layers["text", number].tensors
    return {name: tensor.figures.error for name, tensor in tensors.items()}


@pytest.mark.parametrize(
    "lines",
    [
        "Quantizing layer {m}/8",
        "Quantizing layer {n}/8",
        "==> pruning block {m} of 8",
        "[{m}/8] Quantizing model.layers.{n}",
        "Quantizing Layer {n} ({m}/8)",
        "正在量化第 {m}/8 层",
        "Quantisiere Schicht {m} von 8",
        "[{m}/8] Quantizing block",
        "08:15:00 | INFO | [0{m}/8] quantizing a decoder layer",
        "量化第{m}层 (共8层)",
        "Quantizing layer {m} out of 8",
        "Quantizing layer {n} (of 8)",
        "QUANTIZING LAYER {m} OF 8",
        "INFO | tool.quantization.loop:run:35 - start\nblock index: {n}/8",
    ],
)
def test_a_counter_gives_the_layers_and_their_total(lines):
    (run,) = runs_of(layers(lines))
    assert ([layer["index"] for layer in run["layers"]], run["layers_total"]) == ([0, 1, 2], 8)


def test_a_total_that_is_the_last_index_is_corrected():
    (run,) = runs_of(layers("quantizing layer {n}/3", 4))
    assert (len(run["layers"]), run["layers_total"]) == (4, 4)


def test_a_count_of_modules_is_progress_and_no_count_of_layers():
    log = "".join(
        f"Pruning layer {2 * n + k + 1}/56: model.layers.{n}.mlp.fc{k + 1}\n"
        for n in range(3)
        for k in range(2)
    )
    summary = summary_of(log)
    assert summary["quantizations"][0]["layers_total"] is None
    assert [(bar["done"], bar["total"], bar["unit"]) for bar in summary["bars"]] == [
        (6, 56, "tensor")
    ]


def test_a_count_of_modules_is_enough_where_the_work_was_announced():
    lines = "".join(f"({k + 1}/56) Converting h.{k // 2}.mlp.fc{k % 2 + 1}\n" for k in range(8))
    assert [len(run["layers"]) for run in runs_of(ANNOUNCED + lines)] == [4]
    assert runs_of(lines) == []


def test_a_count_within_each_layer_is_neither():
    summary = summary_of(layers("Pruning h.{n}.mlp.fc1 (1/2)\nPruning h.{n}.mlp.fc2 (2/2)"))
    assert (summary["quantizations"][0]["layers_total"], summary["bars"]) == (None, [])


@pytest.mark.parametrize(
    "lines",
    [
        "layer {n} mlp.up_proj error {n}.5 time 2.0",
        "Layer {m}/3\n  mlp.up_proj | loss={n}.5 | 2.0s",
        "Layer {m}/3\n{n} mlp.up_proj\ndebug: 0.1 0.2\ntime 2.00\nerror {n}.5",
        "Layer {m}/3\nworking on mlp.up_proj\n  up_proj: mse {n}.5 took 2s",
        "Layer {m}/3\nrelative error: {n}.5\nmlp.up_proj | time: 2.0s",
        "model.layers.{n}.mlp.up_proj.weight: err 9.5 -> {n}.5 [2000ms]",
        "block {n} mlp.up_proj: loss before: 9.5, loss after: {n}.5, 2 s, eta 90 s",
        '{{"layer": {n}, "module": "mlp.up_proj", "damp": null, "error": {n}.5, "time": 2.0}}',
        "layer,module,loss,samples,time\n{n},mlp.up_proj,{n}.5,128,2.0",
        "layer  name         error  seconds\n{n}      mlp.up_proj  {n}.5    2.0",
        "layers[{n}].mlp.up_proj: rel err {n}.5 (2.0s)",
        "layer_{n}/mlp/up_proj mse={n}.5, 2.0s, fwd_time=9.0",
        "{n}_up proxy error: {n}.5 time 2.0",
        "the {m}th block: mlp.up_proj\nHessian time 9.0\ntime 2.0\nerror {n}.5",
        "   layer  module  mse  seconds\n7  {n}  mlp.up_proj  {n}.5  2.0",
        "┃ Layer {n} ┃ Loss ┃ Time ┃\n│ mlp.up_proj │ {n}.5 │ 2.0 │",
        "Layer {m}/3\nmlp.up_proj loss {n}.5 time 0.5\nLayer time: 2.0s",
        "{n} mlp.up_proj\nblock 0: 9 columns kept\nblock 1: 7 columns kept\ntime 2.0\nerror {n}.5",
        "h.{n}.mlp.up_proj: loss increase {n}.5, dt=2.0",
        "Layer {m}/3\nintermediate.dense error {n}.5 2.0s",
        "==> [{n}] mlp.up_proj\nTime: 2.0\nError: {n}.5",
        "idx\tname\terr\tsec\n{n}\tmlp.up_proj\t{n}.5\t2.0",
        "[L0{n}] mlp.up_proj | recon={n}.5 | 2.0s",
        "Quantizing {n}.mlp.up_proj: error {n}.5, 2.0s",
        'time;layer;module;loss\n"2.0";"{n}";"mlp.up_proj";"{n}.5"',
        "Couche {m}/3 mlp.up_proj erreur: {n}.5 temps: 2.0",
        "layer {n} mlp.up_proj ε={n}.5 Δt=2.0",
        "layer {n} mlp.up_proj: ||W-Q||/||W|| = {n}.5 (2.0s)",
        "layer {n} mlp.up_proj: reconErr={n}.5 wallTime=2.0",
        "layer {n} mlp.up_proj rtn_err=9.5 err={n}.5 2.0s",
        "layer {n} mlp.up_proj loss lowered from 9.5 to {n}.5, took 0:00:02.0",
        "[solver] L{n} up err {n}.5 2.0s",
        "/model/layers.{n}/mlp/up_proj/MatMul error {n}.5 2.0s",
        "model_layers_{n}_up_proj: mse {n}.5 2.0s",
        "layer {n} mlp.up_proj MSE before=9.5 after={n}.5 2.0s",
        "Layer {m}/3 (model.layers.{n})\nmlp.up_proj err {n}.5\n[layer {n}] total 2.0s",
        "features.{n}.conv mse={n}.5 2.0s",
        "layer{m}.0.conv1 mse={n}.5 2.0s",
        "08:15:00 | INFO | tool:run:9 - model.layers.{n}.mlp.up_proj | 3-bit | err {n}.5 | 2.0s",
    ],
)
def test_a_module_gets_its_error_and_time(lines):
    summary = summary_of(ANNOUNCED + layers(lines))
    assert summary["training"] is None
    (run,) = summary["quantizations"]
    figures = [(each["tensors"], each["error"], each["seconds"]) for each in run["layers"]]
    assert figures == [(1, 0.5, 2), (1, 1.5, 2), (1, 2.5, 2)]


TWO_MODULES = "{lead}attn.wq err 0.25\n{lead}mlp.w1 err {{n}}.5"


@pytest.mark.parametrize(
    ("heading", "lead", "total"),
    [
        ("", "idx={n} ", None),
        ("", "[{m}/8] ", 8),
        ("Kerros {m}/8\n", "  ", 8),
        ("Loading layer {n}\n", "", None),
    ],
)
def test_the_number_that_rises_as_the_modules_come_round_is_the_layer(heading, lead, total):
    (run,) = runs_of(ANNOUNCED + layers(heading + TWO_MODULES.format(lead=lead), first=2))
    found = [(each["index"], each["tensors"], each["error"]) for each in run["layers"]]
    assert (found, run["layers_total"]) == ([(n, 2, n + 0.5) for n in (2, 3, 4)], total)


def test_with_no_number_the_rounds_are_counted_if_the_work_was_announced():
    lines = "".join(
        f"[{2 * n + k + 1}/6] mlp.fc{k + 1} error {n}.5\n" for n in range(3) for k in range(2)
    )
    (run,) = runs_of(ANNOUNCED + lines)
    assert [(each["tensors"], each["error"]) for each in run["layers"]] == [
        (2, n + 0.5) for n in range(3)
    ]
    assert runs_of(lines) == []


def test_modules_that_come_round_with_each_step_count_no_layers():
    assert runs_of(ANNOUNCED + layers(TWO_MODULES.format(lead="step={n} "))) == []


@pytest.mark.parametrize(
    "lines",
    [
        "layer {n} errors: q 0.25, k {n}.5 (8s)",
        "layer {n} losses {{'wq': 0.25, 'wk': {n}.5}} 8s",
        "layer {n} wq mse=0.25 | wk mse={n}.5 | 8s",
    ],
)
def test_one_line_may_give_each_module_its_own_error(lines):
    log = ANNOUNCED + layers(lines)
    assert list(errors_of(log, 2).values()) == [0.25, 2.5]
    assert runs_of(log)[0]["layers"][2]["seconds"] == 8


@pytest.mark.parametrize(
    "log",
    [
        "Collecting Hessians\n" + layers("layer {n} done (9.5s)"),
        "Namespace(bits=3, group_size=64)\n" + layers("B0{n} | loss 0.5"),
        layers("layer {n} done (9.5s)") + "Saved the GPTQ model",
        layers("h.{n}.attn.wq mse 0.5\nh.{n}.attn.wk mse 0.5\nh.{n}.mlp.w1 mse 0.5"),
        layers("Layer {n}\n  mlp.w1 int4 1.5s\n  mlp.w2 int4 1.5s\n  mlp.w3 int4 1.5s"),
        layers("block index: {n}/8"),
        "blockwise tuning, W2A16\n" + layers("block {m}/8 loss 0.5"),
        "Checking memory\nConverting the calibration set\n" + layers("h.{n}.mlp.w1 err 0.5 2.5s"),
        layers("GPTQ layer {n} mlp.w1: 64 batches") + "Weight quantization complete.",
        layers("".join(f"layer{{n}}: mlp.w{k}\niter 0, loss 0.5\n" for k in (1, 2, 3))),
    ],
)
def test_the_layers_need_not_name_the_work_themselves(log):
    assert [len(run["layers"]) for run in runs_of(log)] == [3]


@pytest.mark.parametrize(
    ("said", "count", "total"),
    [
        ("The model has 12 decoder layers", 3, 12),
        ('  "num_hidden_layers": 12,', 3, 12),
        ("Found 84 layers", 3, None),
        ("Skipping 4 layers", 3, None),
        ("num_layers=12\nnum_layers=24", 3, None),
        ("num_layers=2", 3, None),
    ],
)
def test_a_stated_depth_is_the_total_unless_it_is_in_doubt(said, count, total):
    assert runs_of(f"{said}\n" + layers(WORK, count))[0]["layers_total"] == total


def test_a_tables_heading_need_not_speak_of_layers():
    heading = "| name | error | seconds |\n|---|---|---|\n"
    log = ANNOUNCED + heading + layers("| model.layers.{n}.mlp.fc1 | {n}.5 | 2.0 |")
    assert [errors_of(log, n) for n in (0, 2)] == [{"mlp.fc1": 0.5}, {"mlp.fc1": 2.5}]


def test_loading_a_quantized_model_announces_no_work():
    assert runs_of("Loaded the GPTQ model\n" + layers("Layer {n}: lens loss 2.5", 6)) == []


def test_errors_above_their_modules_go_to_the_right_ones_of_a_group():
    lines = "Pruning layer {n}: q_proj, k_proj\nerror: 1.5\nq_proj time: 1s\nerror: 2.5\nk_proj time: 1s"
    assert errors_of(layers(lines), 1) == {"q_proj": 1.5, "k_proj": 2.5}


def test_the_last_of_a_layers_iterations_is_its_error_and_no_training_loss():
    summary = summary_of(layers("Quantizing block {n}\niter 0 loss 9.5\niter 100 loss {n}.5"))
    assert [layer["error"] for layer in summary["quantizations"][0]["layers"]] == [0.5, 1.5, 2.5]
    assert summary["training"] is None


def test_a_figure_that_comes_only_after_the_layers_is_not_the_last_ones():
    (run,) = runs_of(layers("Quantizing layer {n}") + "test loss: 3.5\n")
    assert [layer["error"] for layer in run["layers"]] == [None] * 3


def test_the_first_layer_keeps_its_own_lines_though_it_is_believed_later():
    run = run_of(ANNOUNCED + layers("layer {n} mlp.fc1 error 1.5"))
    assert (run.began.line, run.layers["text", 0].tensors["mlp.fc1"].place.line) == (2, 2)


def test_the_layers_times_give_the_time_left():
    log = ANNOUNCED + layers("Layer {m}/10 done in 30.0s", 4)
    assert summary_of(log)["seconds_left"] == 180


def test_a_run_that_was_resumed_has_only_its_last_layers_left():
    log = ANNOUNCED + layers("Layer {m}/10 done in 30.0s", 2, first=6)
    assert summary_of(log)["seconds_left"] == 60


def test_a_nan_beside_the_loss_is_one_alert():
    log = layers("=== Start quantize layer {n} ===\nlayer {n} iter 0 loss:0.5 norm:nan")
    alerts = [(alert["text"], alert["count"]) for alert in summary_of(log)["alerts"]]
    assert alerts == [("The norm is nan in layer 0", 3)]


@pytest.mark.parametrize(
    "lines",
    [
        "model.layers.{n}.mlp.up_proj.weight torch.Size([11008, 4096])",
        "model.layers.{n}.self_attn.q_proj Linear(in_features=64, out_features=64)",
        "  ({n}): LlamaDecoderLayer(\n    (q_proj): Linear(in_features=64, out_features=64)",
        "model.layers.{n}.mlp.up_proj.input_quantizer TensorQuantizer(8 bit fake)",
        "load_tensors: layer {n} assigned to device CPU",
        "Loading quantized layer {m}/32 took 1.5s",
        "Replacing model.layers.{n}.mlp.up_proj with a quantized linear",
        "Evaluating layer {m}/32",
        "layer {n} sparsity 0.500000",
        "layer {n} self_attn.q_proj: 0.35 ms",
        "layer {n} mlp.up_proj grad_norm 0.25",
        "step 100 layer {n} loss 0.25",
        "Layer {m}: the signal is passed to a router that can prune it",
        "Pushing layer {m}/5 in 3.5s",
        "Pruning {m} images",
        "Using MarlinKernel for model.layers.{n}.mlp.up_proj GPTQ",
        "layer {n} kv cache quantization: q8_0",
        "layer {n} mlp.up_proj is not quantized",
        "layer {n} mlp.up_proj error 0.001 time 0.25s PASS",
        "Ablating layer {n} mlp.up_proj: loss 3.5 (2.5s)",
        "Pruning block {m}00 took 1.5s",
        "Imported block {m} with 7 transactions in 1.5s",
        "[{m}/9] Building CUDA object src/quantize/layer_{n}.cu.o",
        "running layer {m}/32 took 1.5s",
        "Error reading block {m}, took 1.5s",
        "Answer: quantize layer {m} next",
    ],
)
def test_a_list_of_layers_is_no_run_even_in_a_job_that_quantizes(lines):
    assert runs_of(ANNOUNCED + layers(lines, 6)) == []


@pytest.mark.parametrize(
    "lines",
    [
        "Processing layer {m}/32",
        "Layer {n}: probe loss 0.25 accuracy 0.75",
        "layer {n} mlp.up_proj max error 1.5e-06",
        "Block {m} mined in 2.5s",
        "Compressing layer {m}/8: rivers.tiles 2.5s",
        "Slicing layer {m}/90, 0.5s, error 0.01 mm",
        "Processing layer {m}/8: rivers.shp error 0.5, 2.5s",
        "Quantizing block {m}/4096 mse 2.5",
        "Computing Hessians\nlayer {n} trace 2.5 (3.5s)",
        "[{m}/8] h.{n}.attn.wq int4 -> cuda:0",
        "h.{n}.attn.wq err 1e-7\nh.{n}.attn.wk err 1e-7\nh.{n}.mlp.w1 err 1e-7",
        "h.{n}.mlp.w1 activation sparsity 0.5 loss 0.5 (1.5s)",
        "GPTQ kernel benchmark\nM={m} attn.wq 0.5 ms err 0.1\nM={m} mlp.w1 0.5 ms err 0.1",
        "h.{n}.attn.wq max err 0.5\nh.{n}.attn.wk max err 0.5\nh.{n}.mlp.w1 max err 0.5",
    ],
)
def test_other_jobs_walk_over_layers_too(lines):
    assert runs_of("quantization=None\n" + layers(lines, 6)) == []


def test_a_training_that_lists_its_modules_keeps_its_steps():
    norms = layers("  norm h.{n}.mlp.fc1 0.25\n  norm h.{n}.mlp.fc2 0.25")
    summary = summary_of("".join(f"iter {n}/9 | loss {n}.5\n{norms}" for n in (1, 2, 3)))
    assert (summary["training"]["step"], summary["quantizations"]) == (3, [])


def test_a_setting_that_names_a_layer_costs_no_other_setting():
    summary = summary_of("Arguments:\n{'seed': 1,\n 'layer_idx': 7,\n 'w_bits': 3}")
    assert summary["settings"]["w_bits"] == "3"


def test_one_line_is_no_run():
    assert runs_of("Quantizing layer 3/32\n") == []


WORK = "Quantizing layer {n} mlp.fc1 error 1.5\nQuantizing layer {n} mlp.fc2 error 1.5"


@pytest.mark.parametrize(
    "after",
    ["Evaluating on c4", "Saving model to out/", "Quantization done in 8s", "15.25", "c4_ppl=9.5"],
)
def test_the_next_step_ends_a_run_and_shows_its_total(after):
    run = run_of(layers(WORK) + after)
    assert (run.finished, run.facts.layers_total) == (True, 3)


@pytest.mark.parametrize(
    "log",
    [
        layers("Quantizing layer {m}/8") + "Saving model to out/",
        layers(WORK + "\nEvaluating on c4"),
        layers(WORK) + "Quantizing layer 3 mlp.fc1 error 1.5\nQuantization done",
        layers(WORK) + "Saving model to out/\n" + layers(WORK, 1, first=3),
    ],
    ids=["short of the total", "after every layer", "within a layer", "more layers follow"],
)
def test_the_next_step_does_not_end_a_run_that_is_not_through(log):
    run = run_of(log)
    assert not run.finished
    assert run.facts.layers_total in (None, 8)


def test_a_list_after_the_layers_begins_no_run():
    assert len(runs_of(layers(WORK) + layers("layer {n} sparsity 0.5"))) == 1


def test_a_list_of_the_worst_layers_begins_no_run():
    worst = "".join(f"model.layers.{n}.mlp.fc1: error 1.5\n" for n in (2, 1, 0))
    assert len(runs_of(layers(WORK) + "Quantization done\n" + worst)) == 1


def test_training_after_the_layers_is_training():
    summary = summary_of(layers(WORK) + layers("step {m} loss 9.5", 5))
    assert summary["training"]["step"] == 5
    assert [layer["error"] for layer in summary["quantizations"][0]["layers"]] == [1.5] * 3


def test_one_kind_of_module_at_a_time_is_one_run():
    log = "".join(layers(f"Quantizing layer {{n}} mlp.fc{k} error 1.5", 4) for k in (1, 2))
    assert [layer.tensor_count for layer in run_of(log).layers.values()] == [2] * 4


def test_a_known_tools_lesser_lines_are_no_second_run():
    lines = "Quantizing layer {n} of 3 [{n} of 3]\nDedup: quantize layer={n} took 1.5s"
    assert run_of(layers(lines, 4)).tool == "GPTQModel"


def test_gptqmodels_own_file_is_known_as_its():
    lines = '{{\n  "layer": {n},\n  "module": "mlp.fc1",\n  "loss": "1.5",\n  "damp": "0.05"\n}}'
    assert (run_of(layers(lines)).tool, errors_of(layers(lines), 0)) == (
        "GPTQModel",
        {"mlp.fc1": 1.5},
    )


def test_a_pass_in_other_words_fills_the_same_map_again():
    run = run_of(layers("Calibrating layer {n} mlp.fc1", 4) + layers(WORK, 2))
    assert (run.facts.phase, run.layers_done) == ("quantizing, pass 2", 1)


def test_a_pass_in_the_same_words_is_another_run():
    assert [len(run["layers"]) for run in runs_of(layers(WORK, 5) + layers(WORK))] == [5, 3]


@pytest.mark.parametrize(
    "flushes", [[(0, 4), (0, 2), (4, 1), (2, 3)], [(0, 3), (0, 3), (3, 2), (3, 2)]]
)
def test_unlabelled_ranks_that_flush_in_turns_are_one_run(flushes):
    run = run_of("".join(layers(WORK, count, first) for first, count in flushes))
    assert (len(run.layers), run.began.line) == (5, 1)


def test_each_labelled_rank_keeps_its_own_figures():
    log = layers(
        "[rank0]: Pruning layer {n} mlp.fc1\n[rank1]: Pruning layer {n} mlp.fc2\n"
        "[rank0]: error 1.5\n[rank1]: error 2.5"
    )
    assert errors_of(log, 2) == {"mlp.fc1": 1.5, "mlp.fc2": 2.5}


def test_optimums_bar_and_its_lines_are_one_run():
    log = layers(
        "Quantizing model.layers blocks :  25%|█| {n}/4 [00:0{n}<00:04,  1.00s/it]\n"
        "INFO:optimum.gptq.quantizer:Start quantizing block model.layers {m}/4\n"
        "INFO:optimum.gptq.quantizer:Quantizing mlp.c_fc in block {m}/4...\n"
        "INFO:auto_gptq.quantization.gptq:duration: 2.5\nINFO:auto_gptq.quantization.gptq:avg loss: 0.5"
    )
    (run,) = runs_of(log)
    assert run["tool"] == "optimum"
    assert [(layer["error"], layer["seconds"]) for layer in run["layers"]] == [(0.5, 2.5)] * 3


@pytest.mark.parametrize(
    ("printed", "own"),
    [
        ([60, 110, 165, 215], [60, 50, 55, 50]),
        ([60, 50, 55, 50], [60, 50, 55, 50]),
        ([10, 11, 12, 13], [10, 11, 12, 13]),
        ([5, 50, 52, 51], [5, 50, 52, 51]),
    ],
)
def test_a_clock_that_is_never_reset_gives_each_layer_its_own_share(printed, own):
    log = ANNOUNCED + "".join(f"layer {n} done ({s}s)\n" for n, s in enumerate(printed))
    assert [layer["seconds"] for layer in runs_of(log)[0]["layers"]] == own


def test_a_layers_quantization_that_is_done_needs_no_figure():
    [run] = runs_of(layers("layer {n} mlp.fc1 grid=3\nlayer {n} quantization done."))
    assert [layer["tensors"] for layer in run["layers"]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("label", "total", "runs"),
    [
        ("Quantizing layers", 32, 1),
        ("Quantizing layers", 80, 1),
        ("Quantizing layers", 72, 0),
        ("Quantizing layers", 113, 0),
        ("Quantizing linear layers", 48, 0),
        ("Quantizing decoder layers", 72, 1),
    ],
)
def test_a_bar_over_modules_is_no_map(label, total, runs):
    assert len(runs_of(f"\r{label}:   1%|   | 1/{total} [00:02<01:00,  2.00s/it]")) == runs


@pytest.mark.parametrize(
    ("said", "label", "rest", "runs"),
    [
        ("", "Quantizing", "2.00s/layer", 1),
        ("", "Processing layers", "2.00s/it", 0),
        ("pruning starts", "Processing layers", "2.00s/it", 1),
        ("pruning starts", "Evaluating layers", "2.00s/it", 0),
        ("num_hidden_layers: 4", "Quantizing layers", "2.00s/it", 0),
        ("", "Quantizing layers", "2.00s/it, name=mlp.fc1", 0),
    ],
)
def test_what_a_bar_counts_may_show_outside_its_label(said, label, rest, runs):
    assert len(runs_of(f"{said}\n\r{label}:   4%|   | 1/28 [00:02<01:00,  {rest}]")) == runs


@pytest.mark.parametrize(
    "frame",
    [
        "Quantizing layers:  25%|█ | {m}/8 [00:0{m}<00:04,  1.00s/it, loss={n}.5]",
        "Quantizing h.{n}: 100%|█| 200/200 [00:20<00:00, 10.00it/s, loss={n}.5]",
    ],
)
def test_a_scripts_bar_is_not_taken_for_autorounds(frame):
    (run,) = runs_of(layers(frame, 4))
    assert (run["tool"], run["layers"][2]["error"]) == ("script", 2.5)


def test_where_lines_name_the_layers_a_bar_begins_none():
    bar = "Quantizing layers:  25%|█ | {}/8 [00:09<00:04,  1.00s/it]"
    log = bar.format(0) + "\n" + layers("layer {n} mlp.fc1 error 0.5\n" + bar.format("{m}"))
    assert [len(run["layers"]) for run in runs_of(log)] == [3]


def test_the_time_so_far_is_a_time_that_shows_work_on_modules():
    lines = "layer{n}: mlp.fc1\niter 0, loss 2.5\nDone with layer {n}, total time: {m}00s"
    [run] = runs_of(layers(lines))
    assert [layer["error"] for layer in run["layers"]] == [2.5] * 3


MODULES = "  attn.wq{0}\n  attn.wo{0}\n  mlp.w1{0}"
PROCESSING = "Processing layer {n}/8\n" + MODULES.format("")


@pytest.mark.parametrize(
    ("log", "title"),
    [
        (layers(PROCESSING), "Layers"),
        (layers("Layer {n}\n" + MODULES.format(" took 2.5s")), "Layers"),
        ("compressing wren to int4\n" + layers("layer {n} done (9.5s)"), "Quantization"),
        ("=== Quantization ===\n" + layers("layer {n} done (9.5s)"), "Quantization"),
        (ANNOUNCED + layers("Processing layer {n}"), "Quantization"),
        (ANNOUNCED + layers("Block #{m} done in 9.5s"), "Quantization"),
        ("Loading the model\n" + layers("Pruned block {n} in 1.5s"), "Pruning"),
        (layers("Pruning layer {n}") + "perplexity: 9.5", "Pruning"),
        ("Pruning layers:  25%|█ | 2/8 [00:09<00:04,  1.00s/it]", "Pruning"),
    ],
)
def test_a_run_is_titled_by_the_work_that_its_log_names(log, title):
    assert run_of(log).title == title


@pytest.mark.parametrize(
    "log",
    [
        "Converting the checkpoint\n\n" + layers(PROCESSING),
        "Dequantizing an AWQ checkpoint\n" + layers(PROCESSING),
        layers("Processing layer {n}/8\n" + MODULES.format(" wrapped")),
        "Checking the port\n" + layers("h.{n}.mlp.w1 error 0.5 2.5s"),
        layers("Pruned block {n} in 1.5s"),
        "Trial 3 pruned\n" + layers("layer {n} mlp.w1 norm 0.5 took 0.5s"),
        layers("Pruning layer {n}: 90 nodes, 31 edges"),
    ],
)
def test_the_lines_above_and_the_other_words_show_another_job(log):
    assert runs_of(log) == []


@pytest.mark.parametrize("below", ["Epoch 1/9 loss 2.5\nEpoch 2/9 loss 1.5", "loss 2.5, 3.5s"])
def test_a_figure_below_a_list_of_modules_is_not_theirs(below):
    assert runs_of(layers("layer {n}\n" + MODULES.format(" lr_scale 0.5")) + below) == []


def test_an_accuracy_ends_a_run():
    assert run_of(layers(WORK) + "INT8 accuracy: 0.75").facts.layers_total == 3


@pytest.mark.parametrize(("subgraphs", "total"), [((2,), 28), ((2, 3), None)])
def test_llm_compressors_subgraphs_are_its_layers_unless_one_layer_has_several(subgraphs, total):
    log = "".join(
        f"({n}/29): Calibrating: 100%|██| 8/8 [00:02<00:00, 4.00it/s]\n"
        f"INFO - Quantizing model.layers.0.mlp.fc{n} using 8 samples\n"
        for n in subgraphs
    )
    assert run_of(log).facts.layers_total == total


@pytest.mark.parametrize("expert", ["expert {k} ", "E{k} | ", "expert={k}, "])
def test_an_expert_that_stands_apart_from_its_module_is_still_its_own(expert):
    lines = "\n".join(f"layer {{n}} {expert.format(k=k)}w1 err {3 - k}.5" for k in range(3))
    layer = runs_of(ANNOUNCED + layers(lines))[0]["layers"][1]
    assert (layer["tensors"], layer["error"]) == (3, 3.5)


@pytest.mark.parametrize("words", ["error is", "the loss was", "with an error of"])
def test_a_figure_may_stand_in_a_sentence(words):
    log = layers("Pruned fc1 in decoder layer {n}; " + words + " 0.{m}.")
    assert errors_of(log, 1) == {"fc1": 0.2}


def test_a_warning_behind_a_layers_modules_does_not_hide_the_layer():
    warning = (
        "2026-02-03 08:15:00,046 WARNING The way in which it is done will be changed, so do not"
    )
    log = ANNOUNCED + f"Layer 0: self_attn.k_proj.module  {warning}\nmlp.up_proj.module\n"
    log += layers("Layer {n}: self_attn.k_proj.module  mlp.up_proj.module", first=1)
    assert [layer["tensors"] for layer in runs_of(log)[0]["layers"]] == [2, 2, 2, 2]


@pytest.mark.parametrize(("figure", "alerts"), [("norm: nan", 1), ("number of nan weights: 0", 0)])
def test_a_count_of_nans_is_no_nan(figure, alerts):
    log = layers("Quantizing layer {n} fc1 error 0.5, " + figure)
    assert len(summary_of(log)["alerts"]) == alerts
