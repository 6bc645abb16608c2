"""The spellings of a training line, one example for each."""

from jobwatch.parsers.examples import trains

EXAMPLES = (
    trains("INFO:root:[40/500] loss: 2.25", 40, 500, 2.25),
    trains("2026-02-03 08:15:00,100 - INFO - __main__ - [40/500] loss: 2.25", 40, 500, 2.25),
    trains(
        "2026-02-03 08:15:00,100 INFO [fit.py:42] (0/4) Epoch 2, batch 40, loss=2.25",
        40,
        None,
        2.25,
    ),
    trains("step 340/9000 | loss: 1.87 | lr=3e-4", 340, 9000, 1.87, {"lr": 3e-4}),
    trains(
        "2026-03-01 08:00:00.125 +01:00 | INFO     | __main__:<module>:9 - global_step=75 train/loss=0.625",
        *(75, None, 0.625),
    ),
    trains("Step 1,200 of 40,000: loss 0.71, 12.5k tok/s", 1200, 40000, 0.71),
    trains("Epoch [2/8], Step [300/625], Loss: 0.4410", 300, 625, 0.441),
    trains("[Epoch 4/9] [Batch 17/90] [loss: -0.25] [acc: 81%]", 17, 90, -0.25, {"acc": 81}),
    trains("Train Epoch: 2 [1280/50000 (3%)]\tLoss: 0.812345", 1280, 50000, 0.812345),
    trains("[3,  4000] loss: 1.207", 4000, None, 1.207),
    trains("loss: 0.913400  [ 6464/48000]", 6464, 48000, 0.9134),
    trains("Iteration 44, loss = 0.08123456", 44, None, 0.08123456),
    trains("INFO:tensorflow:loss = 0.6125, step = 700 (1.902 sec)", 700, None, 0.6125),
    trains("epoch 3 iter 80 loss tensor(0.5120, device='cuda:0')", 80, None, 0.512),
    trains("700/8000 train_loss: 3.0521 train_time: 2.1m tok/s: 812000", 700, 8000, 3.0521),
    trains("step 00041 (0.40%) | loss: nan | dt: 7.10ms", 41, None, "nan", {"dt (ms)": 7.1}),
    trains(
        "step:90/400 train_loss:2.9100\nstep:100/400 val_loss:3.0500 val_bpb:1.6100",
        *(100, 400, 2.91, {"val_loss": 3.05, "val_bpb": 1.61}),
    ),
    trains(
        "Epoch 7/30 | Train Loss: 0.3120 Acc: 0.9010 | Val Loss: 0.4450 Acc: 0.8620",
        *(None, None, 0.312, {"Acc": 0.901, "val Acc": 0.862}),
    ),
    trains(
        "Epoch 2/24\n----------\ntrain Loss: 0.5210 Acc: 0.77\nval Loss: 0.2840 Acc: 0.90",
        None,
        None,
        0.521,
    ),
    trains("Test set: Average loss: 0.0512, Accuracy: 9830/10000 (98%)", None, None, None),
    trains("Epoch 5 finished with an average loss of 0.2750", None, None, 0.275),
    trains(
        '{"step": 60, "train/loss": 1.75, "lr": 2e-05, "timestamp": 1772619072.5, "run_id": 8}',
        *(60, None, 1.75, {"lr": 2e-5}),
    ),
    trains("Episode 310 | reward: -41.5 | epsilon: 0.12", 310, None, None, {"reward": -41.5}),
    trains("[2/25][40/780] Loss_D: 0.61 Loss_G: 3.90", 40, 780, None, {"Loss_G": 3.9}),
    trains("Training loss (for one batch) at step 600: 0.7420", 600, None, 0.742),
    trains("[step=45/800,epoch=0]\n    train/CrossEntropyLoss=6.250", 45, 800, 6.25),
    trains(
        "(epoch: 2, iters: 700, time: 0.210, data: 0.004) G_GAN: 0.9 G_L1: 21.5",
        700,
        None,
        None,
        {"G_L1": 21.5},
    ),
    trains("Train: 2/9 ( 22%) [ 60/240 ( 25%)]  Loss: 3.50 (3.70)", 60, 240, 3.5),
    trains("{'loss': 1.25, 'global_step/max_steps': '30/600'}", 30, 600, 1.25),
    trains("Epoch 2, Step 75, avg loss so far is 0.0625", 75, None, 0.0625),
    trains("| epoch 004 | 0002400 updates | trainloss 3.50 | train ppl 11.31", 2400, None, 3.5),
    trains("After 800 training step(s), loss on training batch is 0.375.", 800, None, 0.375),
    trains("Epoch 3: Loss (train/val): 0.25/0.45", None, None, 0.25, {"val loss": 0.45}),
    trains("step 90 | train 3.25 | val 3.50 | 4100 tok/s", 90, None, 3.25),
    trains("step 90 | train 0.91 | val 0.88", 90, None, None),
    trains("Round 12/100 | global loss: 0.75", 12, 100, 0.75),
    # PyTorch's language-model and ImageNet examples, and torchvision's references
    trains(
        "| epoch   4 |   600/ 1800 batches | lr 5.00 | ms/batch 31.20 | loss  5.12 | ppl   167.34",
        600,
        1800,
        5.12,
    ),
    trains(
        "Epoch: [6][ 41/700]\tTime  0.212 ( 0.240)\tData  0.001 ( 0.020)\tLoss 2.1000e+00 (2.3000e+00)",
        41,
        700,
        2.1,
    ),
    trains(
        "Epoch: [1]  [ 30/880]  eta: 0:09:12  lr: 0.000400  loss: 4.1200 (4.3000)  time: 0.6500  data: 0.0100",
        30,
        880,
        4.12,
    ),
    # XGBoost, ESPnet, BasicSR
    trains(
        "[0]\ttrain-logloss:0.625\teval-logloss:0.75\n[50]\ttrain-logloss:0.25\teval-logloss:0.5",
        *(50, None, 0.25, {"eval-logloss": 0.5}),
    ),
    trains("INFO: 2epoch:train:41-80batch: loss_ctc=7.5, acc=0.41, loss=6.25", 80, None, 6.25),
    trains("[sr][epoch:  2, iter:   1,200, lr:(1.000e-04,)] l_pix: 2.5000e-02", 1200, None, 0.025),
    # timm
    trains(
        "Train: 3 [ 150/420 ( 36%)]  Loss: 3.91 (4.02)  Time: 0.410s,  624.39/s  LR: 5.000e-04\n"
        "Test: [  10/10]  Time: 0.200 (0.300)  Loss:   3.500 ( 3.600)  Acc@1:  31.000 ( 30.000)",
        *(150, 420, 3.91, {"val Acc@1": 31}),
    ),
    # mmengine, Detectron2
    trains(
        "03/04 10:11:12 - mmengine - INFO - Epoch(train)  [2][ 250/900]  lr: 1.0000e-02  eta: 1:02:03  time: 0.3100  data_time: 0.0100  loss: 0.8800  loss_cls: 0.3000\n"
        "03/04 10:12:00 - mmengine - INFO - Epoch(val)  [2][ 50/80]  eta: 0:00:04  time: 0.1000",
        *(250, 900, 0.88),
    ),
    trains(
        "[03/04 10:11:12 d2.utils.events]:  eta: 0:41:00  iter: 219  total_loss: 1.402  loss_cls: 0.51  loss_box_reg: 0.6",
        219,
        None,
        1.402,
    ),
    # fairseq
    trains(
        "2026-03-04 10:11:12 | INFO | train_inner | epoch 002:    300 / 950 loss=6.104, nll_loss=5.2, ppl=36.76, wps=41000, num_updates=1250, gnorm=1.1\n"
        "2026-03-04 10:15:00 | INFO | valid | epoch 002 | valid on 'valid' subset | loss 5.9 | ppl 31.1",
        *(300, 950, 6.104, {"val loss": 5.9}),
    ),
    # litgpt, llm.c, torchtune, NeMo, MLX
    trains(
        "Epoch 1 | iter 48 step 12 | loss train: 1.312, val: n/a | iter time: 402.10 ms (step)",
        12,
        None,
        1.312,
    ),
    trains(
        "step   77/5000 | loss 6.912000 (+nanz)| norm 1.4000 (-0.31z)| lr 6.60e-05 | 310.20 ms | 41.0% bf16 MFU | 180000 tok/s",
        *(77, 5000, 6.912, {"tok/s": 180000}),
    ),
    trains("Step 25 | loss:1.0625 lr:0.0003 tokens_per_second_per_gpu:2100.5", 25, None, 1.0625),
    trains(
        "Training epoch 0, iteration 31/499 | lr: 6e-06 | global_batch_size: 64 | global_step: 31 | reduced_train_loss: 2.402",
        31,
        499,
        2.402,
    ),
    trains(
        "Iter 70: Train loss 1.604, Learning Rate 1.000e-05, It/sec 0.812, Tokens/sec 455.100",
        70,
        None,
        1.604,
    ),
    # torchtitan
    trains(
        "[titan] 2026-03-04 10:11:12,345 - root - INFO - \x1b[31mstep: 30  \x1b[32mloss:  8.20110  \x1b[36mmemory: 44.10GiB(55.70%)  \x1b[34mtps: 5,480  \x1b[35mmfu: N/A\x1b[39m\n"
        "[titan] 2026-03-04 10:11:19,000 - root - INFO - validate step: 30  loss:  8.3000  tps: 17,000",
        *(30, None, 8.2011, {"memory (GiB)": 44.1, "val loss": 8.3}),
    ),
    # nanoGPT
    trains(
        "step 750: train loss 2.2010, val loss 2.3120\niter 750: loss 2.1544, time 380.12ms, mfu -100.00%",
        *(750, None, 2.1544, {"val loss": 2.312}),
    ),
)
