"""Which figures of a line are results, and whose. All lines are written."""

import pytest

from jobwatch.model.measures import measure_of
from support.logs import summary_of


def results_of(log):
    return [(each["name"], each["dataset"], each["value"]) for each in summary_of(log)["results"]]


@pytest.mark.parametrize(
    "line",
    [
        "A small model may reach a perplexity of 12.5",
        '192.0.2.7 "GET /plot?ppl=12.5&f1=0.5 HTTP/1.1" 200 64',
        "   41 |     double ppl = 12.5;",
        ">       assert ppl < 12.5",
        "+    ppl = 12.5",
        "TSNE(perplexity=12.5, n_components=2)",
        "kept those with a perplexity below 12.5",
        "codebook perplexity: 12.5",
        "Previous best accuracy: 0.75",
        "Dropping a shard with perplexity 12.5",
        "perplexity with stride ratio: 12.5",
        "Precision\nfp16: 12.5\nint4: 3.5",
        "statement: UPDATE runs SET ppl = 12.5",
        '{"name": "model.layers.3.mlp.fc1", "mse": 12.5}',
        "Requirement already satisfied: bleu in /env/lib (0.3)",
        "Collecting rouge-score>=0.4 (from harness==0.4)",
        " + rouge-score==0.1",
        "perplexity < 12.5",
        "Metric val_loss improved by 0.01 >= min_delta = 0.0. New best score: 0.250",
    ],
)
def test_what_was_not_measured_is_no_result(line):
    assert results_of(line) == []


@pytest.mark.parametrize(
    ("log", "name", "value"),
    [
        ("Test perplexity:\n  12.5", "test perplexity", 12.5),
        ("quantized model acc: 62.5 (-0.25)", "quantized acc", 62.5),
        ("ppl=1,250.5", "perplexity", 1250.5),
        ("BLEU|nrefs:1|case:lc|version:2.4.0 = 12.5 40.0/20.0/10.0/5.0", "BLEU", 12.5),
        ("Weight-only accuracy: 62.5%", "Weight-only accuracy", 62.5),
    ],
)
def test_a_value_is_found_wherever_it_stands(log, name, value):
    assert results_of(log) == [(name, None, value)]


@pytest.mark.parametrize(
    "log",
    [
        "Perplexity (C4, stride=512, 90 windows): 12.5",
        "Perplexity after pruning 24 layers to 2 in 4: 12.5",
        "RESULT method=rtn seed=3 batch_size=8 ppl=12.5",
        "group size 64 perplexity 12.5",
        "bits=3 iters=200 ppl=12.5",
        "mixed-precision model perplexity: 12.5",
        "[3/3] Perplexity: 12.5",
        "ppl@4096: 12.5",
        "12.5 ppl on c4",
        "PPL(c4)=12.5",
        "[eval] wikitext2: 12.5",
        "int4 wikitext2: 12.5",
        "困惑度为12.5",
        "Перплексия: 12.5",
        "c4\n12.5",
        "c4\nEvaluating ...\n100%|██| 9/9 [00:09<00:00,  1.00it/s]\n12.5",
        "evaluating...: 100%|██| 9/9 [00:09<00:00,  1.00it/s]\n12.5",
        "Perplexity: 14.0:  33%|█ | 3/9 [00:03<00:06,  1.00it/s]\r"
        "Perplexity: 12.5: 100%|██| 9/9 [00:09<00:00,  1.00it/s]",
        "After rotating and slicing 12.5",
        "model,bits,ppl\nwren,4,12.5",
        "config\tppl\nsmall\t12.5",
        "Method & C4 \\\\\nOurs & 12.5 \\\\",
    ],
)
def test_a_perplexity_is_found_among_its_circumstances(log):
    [(name, _, value)] = results_of(log)
    assert (measure_of(name).is_perplexity, value) == (True, 12.5)


@pytest.mark.parametrize(
    "log",
    [
        "Perplexity before: 7.5, after: 7.75",
        "ppl: fp16=7.5 int4=7.75",
        "c4 test ppl fp16: 7.5, int4: 7.75",
        "ppl rose from 7.5 to 7.75",
        "=== Perplexity ===\n------\nOriginal: 7.5\nGPTQ 4-bit: 7.75\nDisk: 3.5",
    ],
)
def test_models_that_are_compared_share_one_measure(log):
    results = summary_of(log)["results"]
    assert [(each["value"], each["baseline"]) for each in results] == [(7.5, True), (7.75, False)]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Accuracy: 0.75 (30/40)", [0.75]),
        ("mAP@0.5: 0.75 mAP@0.5:0.95: 0.5", [0.75, 0.5]),
        ("perplexity: 40960", [40960]),
        ("piqa: 0.75\nboolq: 0.25\naverage: 0.5", [0.75, 0.25, 0.5]),
        ("mlp.up_proj SQNR: 12.5", []),
        ("step 1/2 loss 2.5\nstep 2/2 loss 1.5\nTest accuracy: 55 %", [55]),
        ("c4 ppl 12.5\nall is written\nsparsity 0.5, ppl: 12.5", [12.5]),
        ("update 10/90 | nll 2.5", []),
        ("baseline NLL: 2.5\npruned NLL: 2.75", [2.5, 2.75]),
        ("{'results': {'rte': {'acc': 0.5}}, 'config': {'bootstrap_iters': 1000}}", [0.5]),
        ("Perplexity: 14.0:  33%|█ | 3/9 [00:03<00:06,  1.00it/s]", []),
        ("Epoch 1: 100%|██| 9/9 [00:09<00:00,  1.00it/s, ppl=14.0]", []),
        ("Computing perplexity\ntook 12.5", []),
    ],
)
def test_only_the_figure_itself_is_taken(line, values):
    assert [value for _, _, value in results_of(line)] == values


def test_an_average_is_not_of_the_last_data_set_before_it():
    results = results_of("{'boolq': 0.75, 'sciq': 0.25, 'avg_acc': 0.5}")
    assert results[-1] == ("avg_acc", None, 0.5)


def test_two_models_and_both_directions_keep_their_letters():
    log = "A perplexity: 7.5\nB perplexity: 7.25\nKL divergence (A, B): 0.125"
    names = [name for name, _, _ in results_of(log)]
    assert names == ["A perplexity", "B perplexity", "KL divergence A B"]


def test_a_benchmark_with_more_tests_is_another_data_set():
    log = "humaneval (base)\npass@1: 0.75\nhumaneval+ (more)\npass@1: 0.5"
    assert results_of(log) == [("pass@1", "humaneval", 0.75), ("pass@1", "humaneval+", 0.5)]
