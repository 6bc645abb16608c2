"""What a line must hold to be looked at for results. `model.measures` has the words themselves."""


def _spellings(words: str) -> list[str]:
    return [each for word in words.split() for each in (word, word.title(), word.upper())]


# These also stand inside other words and hashes, so what follows them is part of the literal.
_SHORT = "acc ppl f1 auc wer cer fid mse mae iou dice dsc bpb bpc kld mcc r2 mrr eer nll top1 top-1 score"
_LONG = (
    "accuracy perplexity bleu rouge psnr ssim lpips auroc auprc ndcg recall pearson spearman"
    " matthews meteor cider chrf mape top1_ acc_ ppl_ f1_ acc@ acc1 prec@ pass@"
)
MEASURES = tuple(
    dict.fromkeys(
        (
            *(word + end for word in _spellings(_SHORT) for end in " :='\"(\n"),
            *_spellings(_LONG),
            *(
                "mAP",
                "HD95",
                "AP50",
                "IoU",
                "R²",
                "EM:",
                "F1-",
                "f1-",
                "Precision",
                "precision:",
                "precision'",
            ),
            *(
                "xact_match",
                "xact match",
                "xact Match",
                "KL div",
                "KL Div",
                "uccess rate",
                "in rate",
            ),
            *("ean reward", "ean_reward", "verage reward", "ensitivity", "pecificity"),
            *("est loss", "est Loss", "est_loss", "est error", "est Error", "Final ", "final_"),
            *(
                "erplexit",
                "erplejidad",
                "erplexidade",
                "ерплексия",
                "パープレキシティ",
                "퍼플렉시티",
            ),
            *(
                "困惑度",
                "准确率",
                "正解率",
                "정확도",
                "enauigkeit",
                "xactitud",
                "curácia",
                "очность",
            ),
            *("ppl@", "PPL@", "ppl,", "PPL,", "ppl[", "PPL[", "pplx", "ppl\t", "PPL\t", "Rank-1"),
            *(f"{name}@{k}" for name in ("R", "P", "r", "p", "it", "ec") for k in "125"),
            *("its@", "R^2", "ean KL", "ean_kl", "kl_mean", "KL-div", "kl div", "kl_div"),
            *("SQNR", "sqnr", "os_sim", "osine sim", "osine Sim", "osine_sim", "ean similarity"),
        )
    )
)
DATASETS = (
    *_spellings("wiki ptb hellaswag piqa winogrande boolq openbookqa obqa lambada mmlu gsm8k arc_"),
    *("HellaSwag", "WinoGrande", "BoolQ", "ARC-", "HumanEval", "humaneval"),
    *("IFEval", "ifeval", "GPQA", "gpqa", "BBH", "MT-Bench", "ero-shot av"),
    *(name + end for name in ("c4", "C4") for end in (" ", ":", "'", '"', "\n", "..", "-new")),
)
