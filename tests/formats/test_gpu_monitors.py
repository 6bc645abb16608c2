"""The monitors' output over their versions and options, written from knowledge of each."""

import pytest

from jobwatch.parsers.examples import shows
from support.logs import assert_holds, summary_of

# fmt: off
TABLES = {
    "340": ("|   0  Tesla K20m          Off  | 0000:03:00.0     Off |                    0 |\n| N/A   30C    P0    47W / 225W |     11MiB /  4799MiB |      0%      Default |", {"name": "Tesla K20m", "total": 4799, "temp": 30}),
    "340-geforce": ("|   0  GeForce GTX 680     Off  | 0000:01:00.0     N/A |                  N/A |\n| 30%   35C  N/A     N/A /  N/A |    200MiB /  2047MiB |     N/A      Default |", {"total": 2047, "temp": 35, "util": None}),
    "352-thread": ("|   0  Tesla M2090         On   | 0000:0A:00.0     Off |                  Off |\n| N/A   N/A    P12    30W / 225W |     10MiB /  6143MiB |      0%    E. Thread |", {"total": 6143, "temp": None}),
    "375-azure": ("|   0  Tesla K80           Off  | 9F3A:00:00.0     Off |                    0 |\n| N/A   41C    P0    70W / 149W |      0MiB / 11439MiB |    100%      Default |", {"util": 100}),
    "390-fan": ("|   0  GeForce GTX 108...  Off  | 00000000:02:00.0  On |                  N/A |\n|100%   88C    P2   251W / 250W |  10800MiB / 11178MiB |     99%      Default |", {"temp": 88}),
    "418-windows": ("|   0  GeForce RTX 208... WDDM  | 00000000:01:00.0  On |                  N/A |\r\n| 27%   39C    P8    21W / 250W |    620MiB / 11264MiB |      2%      Default |", {"total": 11264}),
    "442-tcc": ("|   0  Tesla V100-PCIE...  TCC  | 00000001:00:00.0 Off |                  Off |\n| N/A   29C    P0    23W / 250W |      1MiB / 16258MiB |      0%   Prohibited |", {"total": 16258}),
    "470-wsl": ("|   0  NVIDIA GeForce ...  Off  | 00000000:01:00.0 Off |                  N/A |\n| N/A   47C    P8    N/A /  N/A |    134MiB /  4096MiB |    ERR!      Default |", {"temp": 47, "util": None}),
    "470-vgpu": ("|   0  GRID V100D-16Q      On   | 00000000:02:01.0 Off |                    0 |\n| N/A   N/A    P0    N/A /  N/A |   1168MiB / 16384MiB |      0%      Default |", {"name": "GRID V100D-16Q", "total": 16384}),
    "530": ("|   0  NVIDIA GeForce RTX 3090         Off| 00000000:01:00.0 Off |                  N/A |\n|  0%   36C    P8               20W / 350W|      6MiB / 24576MiB |      0%      Default |", {"name": "NVIDIA GeForce RTX 3090", "power": 20}),
    "531-windows": ("|   0  NVIDIA GeForce RTX 3060 L...  WDDM | 00000000:01:00.0  On |                  N/A |\n| N/A   52C    P8               14W /  N/A|    700MiB /  6144MiB |      9%      Default |", {"total": 6144}),
    "535-lost": ("|   0  NVIDIA A10                     Off | 00000000:00:1E.0 N/A |                 ERR! |\n|ERR!  ERR! ERR!               N/A /  N/A |      0MiB / 23028MiB |     N/A      Default |", {"total": 23028, "temp": None}),
    "535-unknown": ("|   0  NVIDIA RTX A4000               Off | 00000000:01:00.0 Off |                  Off |\n| 41%   38C    P8    Unknown Error / 140W |      2MiB / 16376MiB |      0%      Default |", {"total": 16376, "temp": 38, "power": None}),
    "540-jetson": ("|   0  Orin (nvgpu)                  N/A  | N/A              N/A |                  N/A |\n| N/A   N/A  N/A               N/A /  N/A | Not Supported        |     N/A          N/A |", {"name": "Orin (nvgpu)", "total": None}),
    "550-mig": ("|   0  NVIDIA H100 80GB HBM3          On  |   00000000:19:00.0 Off |                   On |\n| N/A   31C    P0             72W /  700W | Insufficient Permissions |     N/A      Default |\n|  0    9   0   0  |              12MiB /  9984MiB    | 16      0 |  1   0    1    0    1 |", {"temp": 31, "total": 9984}),
    "570": ("|   0  NVIDIA B200                    On  |   00000000:1B:00.0 Off |                    0 |\n| N/A   61C    P0           1003W / 1000W |  170000MiB / 183359MiB |    100%      Default |", {"total": 183359, "power": 1003}),
    "580-long": ("|   0  NVIDIA RTX PRO 6000 Blac...    On  |   00000000:F1:00.0 Off |                  Off |\n| 30%   29C    P8              9W /  600W |       2MiB /  97887MiB |      0%   E. Process |", {"total": 97887}),
    "590-windows": ("|   0  NVIDIA GeForce RTX 5070 ...  WDDM  |   00000000:01:00.0  On |                  N/A |\n| N/A   45C    P4             12W /   95W |    1500MiB /   8151MiB |      3%      Default |", {"total": 8151}),
    "nvitop": ("│   0  A100-SXM4-80GB      On   │ 00000000:07:00.0 Off │ Disabled           0 │ MEM: ██▌ 25.6% │\n│ N/A   35C    P0    68W / 400W │  20.50GiB / 80.00GiB │     12%      Default │ UTL: █▏ 12%    │", {"name": "A100-SXM4-80GB", "used": 20992, "total": 81920, "util": 12}),
    "nvitop-max": ("│   0  ..orce RTX 2080 Ti  Off  │ 00000000:05:00.0 Off │                  N/A │\n│ MAX   84C    P2   240W / 250W │   9000MiB / 11264MiB │    100%      Default │", {"temp": 84, "total": 11264}),
    "nvitop-compact": ("│   0 30%  45C  P2   110W / 350W │  512.0MiB / 24.00GiB │     40%      Default │", {"temp": 45, "used": 512, "util": 40}),
    "npu-910b": ("| 0     910B2               | OK            | 95.1        41                0    / 0             |\n| 0                         | 0000:C1:00.0  | 7           0    / 0          3300 / 65536         |", {"name": "910B2", "total": 65536, "used": 3300, "temp": 41, "util": 7, "power": 95.1}),
    "npu-910a": ("| 0     910ProB  | Warning       | 70.0     38      0 / 0        |\n| 0              | 0000:81:00.0  | 0        2100 / 15137      1    / 32768 |", {"total": 32768, "used": 1}),
    "npu-310p": ("| 8       310P3     | OK              | NA           45                0     / 0     |\n| 0       0         | 0000:01:00.0    | 0            1700 / 21527                    |", {"index": 0, "total": 21527, "power": None}),
    "list": ("GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-0a1b)\n  MIG 3g.20gb     Device  0: (UUID: MIG-1c2d)", {"name": "NVIDIA A100-SXM4-40GB"}),
    "gpustat-0.3": ("[0] GeForce GTX TITAN X | 77'C,  96 % | 11848 / 12287 MB | python/52046(11821M)", {"temp": 77, "total": 12287}),
    "gpustat-all": ("[0] NVIDIA A40 | 60°C,   0 %,  99 % (E:   0 %,  D:   0 %),  280 / 300 W | 31000 / 46068 MB | kim:python/808(30990M)", {"util": 99, "power": 280}),
    "gpustat-draw": ("[0] NVIDIA A40 | 60°C,  99 %,  280 W | 31000 / 46068 MB |", {"util": 99, "power": 280}),
    "gpustat-nameless": ("[0] 60°C,  99 % | 31000 / 46068 MB |", {"util": 99, "name": None}),
    "gpustat-unknown": ("[0] GRID T4-8Q | ??°C,  ?? %,   5 %,   ?? /  ?? W |   900 /  8192 MB | (Not Supported)", {"util": 5, "total": 8192}),
    "gpustat-colour": ("\x1b[36m[0]\x1b(B\x1b[m \x1b[34mTesla T4\x1b(B\x1b[m |\x1b[31m 40°C\x1b(B\x1b[m, \x1b[32m  0 %\x1b(B\x1b[m | \x1b[33m    3\x1b(B\x1b[m / \x1b[33m15360\x1b(B\x1b[m MB |", {"total": 15360}),
    "rocm-2": ("GPU  Temp   AvgPwr  SCLK    MCLK    Fan     Perf  PwrCap  SCLK OD  MCLK OD  GPU%\n0    33.0c  19.0W   852Mhz  167Mhz  12.94%  auto  220.0W  0%       0%       7%", {"temp": 33, "util": 7}),
    "rocm-4": ("GPU  Temp   AvgPwr  SCLK    MCLK     Fan   Perf  PwrCap  VRAM%  GPU%\n0    35.0c  36.0W   300Mhz  1200Mhz  0.0%  auto  290.0W    0%   0%", {"temp": 35, "power": 36}),
    "rocm-apu": ("0    41.0c           9.042W  None  1600Mhz  0%   auto  Unsupported   21%   3%", {"temp": 41, "util": 3}),
    "rocm-6": ("0       2     0x744c,   23047  38.0°C  17.0W  N/A, N/A, 0         0Mhz  96Mhz  0%   auto  327.0W  4%     1%", {"temp": 38, "power": 17}),
    "rocm-determinism": ("0       2     0x74a1,   28851  44.0°C      140.0W    NPS1, SPX, 0        132Mhz  900Mhz  0%   perf_determinism  750.0W  0%     0%", {"temp": 44}),
}
MONITORS = {
    "dmon-old": ("# gpu   pwr  temp    sm   mem   enc   dec  mclk  pclk\n# Idx     W     C     %     %     %     %   MHz   MHz\n    0    43    48    70     1     0     0  3505   936", {"temp": 48, "util": 70}),
    "dmon-all": ("# gpu    pwr  gtemp  mtemp     sm    mem    enc    dec    jpg    ofa   mclk   pclk  pviol  tviol     fb   bar1   ccpm  sbecc  dbecc    pci  rxpci  txpci \n    0     60     33      -      5      0      0      0      0      0   1593    210      0      0    900      1      0      -      -      0     12      3 ", {"used": 900, "temp": 33}),
    "dmon-time": ("#Time        gpu   pwr gtemp mtemp\n#HH:MM:SS    Idx     W     C     C\n 08:15:00      0    60    33     -", {"temp": 33}),
    "dmon-date": ("#Date       gpu    sm   mem\n#YYYYMMDD   Idx     %     %\n 20260203     0    60    33", {"util": 60}),
    "dmon-clocks": ("# gpu   mclk   pclk\n# Idx    MHz    MHz\n    0   1593    210", {"util": None}),
    "dmon-csv": ("#Date, Time, gpu, pwr, gtemp, mtemp, sm\n#YYYYMMDD, HH:MM:SS, Idx, W, C, C, %\n20260203, 08:15:00, 0, 60, 33, -, 5", {"temp": 33, "util": 5}),
    "dmon-gpm": ("# gpu    pwr  gtemp  mtemp      smutil     smocc\n# Idx      W      C      C       GPM:%     GPM:%\n    0     60     33     40          12         3", {"temp": 33}),
    "rocm-csv": ("device,Temperature (Sensor edge) (C),Temperature (Sensor junction) (C),Average Graphics Package Power (W),GPU use (%)\ncard0,41.0,47.0,92.0,63", {"temp": 41, "power": 92, "util": 63}),
}
PREFIXES = ["", "0: ", "[2026-02-03 08:15:00] ", "2026-02-03T08:15:00.1234567Z ", "(Worker pid=77) ", "#9 0.412 ", "web-1  | ", "INFO:root:"]

PROMPT, GENERATION, CACHE = "prompt tokens/sec", "generation tokens/sec", "KV cache usage (%)"
SERVERS = {
    "vllm-0.2": ("INFO 11-20 10:11:12 llm_engine.py:624] Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs, Swapped: 0 reqs, Pending: 0 reqs, GPU KV cache usage: 0.4%, CPU KV cache usage: 0.0%", {PROMPT: 5.5, GENERATION: 31, CACHE: 0.4}),
    "vllm-0.6-prefix": ("INFO 09-20 10:11:12 metrics.py:367] Prefix cache hit rate: GPU: 41.50%, CPU: 0.00%", {"prefix cache hit rate (%)": 41.5}),
    "vllm-0.8": ("INFO 04-04 10:11:12 [loggers.py:80] Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs, Waiting: 2 reqs, GPU KV cache usage: 0.4%, Prefix cache hit rate: 0.0%", {GENERATION: 31, "waiting requests": 2}),
    "vllm-0.12": ("\x1b[0;36m(APIServer pid=1)\x1b[0;0m INFO 12-04 10:11:12 [loggers.py:236] 4 Engines Aggregated: Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs, Waiting: 0 reqs, Preemptions: 3, GPU KV cache usage: 0.4%, Prefix cache hit rate: 1.0%, MM cache hit rate: 9.0%", {PROMPT: 5.5, CACHE: 0.4}),
    "vllm-logger": ("INFO:vllm.engine.metrics:Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs", {PROMPT: 5.5}),
    "vllm-dashes": ("2026-02-03 08:15:00,100 - vllm - INFO - Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs", {PROMPT: 5.5}),
    "vllm-json": ('{"level": "INFO", "message": "Avg prompt throughput: 5.5 tokens/s, Avg generation throughput: 31.0 tokens/s, Running: 1 reqs"}', {PROMPT: 5.5}),
    "sglang-0.1": ("#running-req: 3, #token: 900, token usage: 0.02, #queue-req: 1", {CACHE: 2, "running requests": 3}),
    "sglang-0.2": ("[gpu=0] Prefill batch. #new-seq: 1, #new-token: 7, #cached-token: 0, cache hit rate: 12.50%, #running-req: 0, #queue-req: 4", {"prefix cache hit rate (%)": 12.5, "waiting requests": 4}),
    "sglang-0.4": ("[2026-02-03 08:15:00 DP1 TP0] Decode batch. #running-req: 1, #token: 47, token usage: 0.10, accept len: 2.50, cuda graph: True, gen throughput (token/s): 95.25, #queue-req: 0", {GENERATION: 95.25, CACHE: 10}),
    "sglang-hybrid": ("[2026-02-03 08:15:00] Decode batch [81], #running-req: 2, #full token: 900, full token usage: 0.25, #swa token: 90, swa token usage: 0.01, cuda graph: True, gen throughput (token/s): 95.25, #queue-req: 0, ", {GENERATION: 95.25, CACHE: 25}),
    "sglang-0.5": ("[2026-02-03 08:15:00] Prefill batch, #new-seq: 1, #new-token: 7, #cached-token: 0, token usage: 0.00, #running-req: 0, #queue-req: 0, input throughput (token/s): 410.50, cuda graph: False", {PROMPT: 410.5}),
    "llama-2023": ("print_timings: prompt eval time =     200.00 ms /    64 tokens (    3.12 ms per token,   320.00 tokens per second)\nprint_timings:        eval time =    4000.00 ms /   100 runs   (   40.00 ms per token,    25.00 tokens per second)", {PROMPT: 320, GENERATION: 25}),
    "llama-2024": ('INFO [           print_timings] prompt eval time     =     200.00 ms /    64 tokens (    3.12 ms per token,   320.00 tokens per second) | tid="1" timestamp=1712000000 id_slot=0\nINFO [           print_timings] generation eval time =    4000.00 ms /   100 runs   (   40.00 ms per token,    25.00 tokens per second) | tid="1" timestamp=1712000000', {PROMPT: 320, GENERATION: 25}),
    "llama-json": ('{"tid":"1","timestamp":1712000000,"level":"INFO","function":"print_timings","line":276,"msg":"prompt eval time     =     200.00 ms /    64 tokens (    3.12 ms per token,   320.00 tokens per second)","id_slot":0}', {PROMPT: 320}),
    "llama-comma": ("llama_perf_context_print:        eval time =    4000,00 ms /   100 runs   (   40,00 ms per token,    25,50 tokens per second)", {GENERATION: 25.5}),
    "llama-2026": ("0.41.100.200 I slot print_timing: id  0 | task 0 | prompt eval time =     200.00 ms /    64 tokens (    3.12 ms per token,   320.00 tokens per second)\n0.41.100.203 I slot print_timing: id  0 | task 0 |        eval time =    4000.00 ms /   100 tokens (   40.00 ms per token,    25.00 tokens per second)", {PROMPT: 320, GENERATION: 25}),
    "llama-under-way": ("0.39.100.200 I slot print_timing: id  0 | task 0 | n_decoded =    100, tg =  25.50 t/s", {GENERATION: 25.5}),
}
# fmt: on


@pytest.mark.parametrize("name", TABLES | MONITORS)
def test_a_monitor_gives_its_figures(name):
    log, gpu = (TABLES | MONITORS)[name]
    assert_holds(summary_of(log), shows(log, gpu).gives)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_table_is_read_behind_a_prefix(prefix):
    for name in ("570", "npu-910b", "gpustat-all", "list"):
        log, gpu = TABLES[name]
        wrapped = "".join(prefix + line for line in log.splitlines(keepends=True))
        assert_holds(summary_of(wrapped), shows(log, gpu).gives)


def test_each_chip_of_an_npu_is_a_device():
    log = "".join(
        f"| 0     Ascend910  | OK            | {power}   3{chip}    0    / 0             |\n"
        f"| {chip}     {chip}          | 0000:9D:00.0  | 0    0    / 0     3130 / 65536  |\n"
        for chip, power in enumerate(["160.9", "-"])
    )
    assert [gpu["temperature_c"] for gpu in summary_of(log)["gpus"]] == [30, 31]


@pytest.mark.parametrize("name", SERVERS)
def test_a_server_gives_its_statistics(name):
    log, figures = SERVERS[name]
    assert_holds(summary_of(log)["metrics"], {key: {"last": n} for key, n in figures.items()})
