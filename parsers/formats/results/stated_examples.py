"""Wordings of results, and of what only looks like one."""

from jobwatch.parsers.examples import states
from jobwatch.parsers.format import Example

EXAMPLES = (
    states("wikitext perplexity 6.25", ("perplexity", "wikitext", 6.25)),
    states("INFO:eval:PPL on my/corpus: 12.5", ("perplexity", "my/corpus", 12.5)),
    states(
        "wikitext2 : 5.5\nc4 : 7.25", ("perplexity", "wikitext2", 5.5), ("perplexity", "c4", 7.25)
    ),
    states(
        "[eval] Loading wikitext2...\nBaseline PPL: 8.5\nFinal Quantized PPL (C4): nan",
        ("baseline perplexity", "wikitext2", 8.5),
        ("quantized perplexity", "C4", "nan"),
    ),
    states(
        "ptb\nEvaluating ...\n0\n1\nPerplexity: 14.25\nc4\nEvaluating ...\n0\n1\n38.625",
        ("perplexity", "ptb", 14.25),
        ("perplexity", "c4", 38.625),
    ),
    states(
        "recipes\nEvaluating ...\n14.25\nletters\nEvaluating ...\n0\n38.625",
        ("perplexity", "recipes", 14.25),
        ("perplexity", "letters", 38.625),
    ),
    states("Calibrating on c4\nPerplexity: 9.75", ("perplexity", None, 9.75)),
    states("Mean accuracy: 91.5% +/- 0.75%", ("mean accuracy", None, 91.5, 0.75)),
    states("Accuracy of the network on the 2000 test images: 54 %", ("accuracy test", None, 54)),
    states(
        "Test: Accuracy: 1980/2000 (99%), F1-score: 0.98, time: 3.5 s",
        ("test accuracy", None, 99),
        ("test F1-score", None, 0.98),
    ),
    states("Accuracy: 0.93 (p<0.05)", ("accuracy", None, 0.93)),
    states("AP@IoU>0.5: 0.7", ("AP@IoU 0.5", None, 0.7)),
    states("GSM8K accuracy: 30/40", ("accuracy", "GSM8K", 0.75)),
    states(" * Acc@1 76.125 Acc@5 92.875", ("Acc@1", None, 76.125), ("Acc@5", None, 92.875)),
    states(
        "{'sums': {'acc,none': 0.75, 'acc_stderr,none': 0.125}, 'piqa': {'acc,none': np.float64(0.5)}}",
        ("acc", "sums", 0.75, 0.125),
        ("acc", "piqa", 0.5),
    ),
    states(
        "Perplexity: 5.5 -> 5.75", ("baseline perplexity", None, 5.5), ("perplexity", None, 5.75)
    ),
    states("The model achieved 93.5% accuracy on MNIST.", ("accuracy", "MNIST", 93.5)),
    states("test result: OrderedDict([('recall@10', 0.25)])", ("test recall@10", None, 0.25)),
    states("   Final Test: 71.5 ± 0.25", ("test score", None, 71.5, 0.25)),
    states("Iter(test) [50/50]  mIoU: 77.5  time: 0.25", ("test mIoU", None, 77.5)),
    states('"boolq": {\n  "acc": 0.75,\n  "acc_stderr": 0.125\n}', ("acc", "boolq", 0.75, 0.125)),
    *(
        Example(line, {"results": []})
        for line in (
            "Train accuracy: 0.99",
            "Fold 3 accuracy: 0.91",
            "Run 3: acc 0.91",
            "cosine similarity: 0.83",
            "Document perplexity: 312.5",
            "document 17 | ppl 312.5",
            "accuracy threshold: 0.9",
            "Perplexity increase: 3.5%",
            "Computing the perplexity took 12.5 s",
            "precision: 16",
            "Score: 8.5",
            "GPS has an accuracy of 4.9 meters",
            "Response: its accuracy is 0.9",
            "Stops when accuracy >= 0.9",
            "pip install bleu==0.3",
            "Collecting rouge-score>=0.4",
            "Found existing installation: bleu 0.3",
            "  - Installing bleu (0.3)",
            "Loading mAP-tools-1.5 and acc 2.1.0",
            "A reader once wrote to ask why, of all the many figures that a paper could give, accuracy 0.5 is the worst",
        )
    ),
)
