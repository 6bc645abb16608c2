"""nvidia-smi's CSV as scripts really keep it, and other CSVs, which hold no GPU."""

import random

import pytest

from support.logs import assert_holds, summary_of

# A field: its unit, and its value on GPU n.
FIELDS = {
    "index": ("", lambda n: n),
    "name": ("", lambda n: "NVIDIA A100-SXM4-40GB"),
    "uuid": ("", lambda n: f"GPU-0a1b2c3d-0000-1111-2222-33334444555{n}"),
    "pci.bus_id": ("", lambda n: f"00000000:{n}7:00.0"),
    "utilization.gpu": ("%", lambda n: 90 + n),
    "utilization.memory": ("%", lambda n: 12),
    "memory.used": ("MiB", lambda n: 3000 + 900 * n),
    "memory.free": ("MiB", lambda n: 37000 - 900 * n),
    "memory.total": ("MiB", lambda n: 40960),
    "temperature.gpu": ("", lambda n: 60 + n),
    "temperature.memory": ("", lambda n: "N/A"),
    "power.draw": ("W", lambda n: f"{250.25 + n}"),
    "clocks.current.sm": ("MHz", lambda n: 1410),
    "driver_version": ("", lambda n: "535.104.05"),
    "pstate": ("", lambda n: "P0"),
    "persistence_mode": ("", lambda n: "Enabled"),
    "clocks_event_reasons.active": ("", lambda n: "0x0000000000000004"),
    "vbios_version": ("", lambda n: "92.00.19.00.0A"),
    "compute_cap": ("", lambda n: "8.0"),
}
KEYS = {
    "name": "name",
    "utilization.gpu": "util_percent",
    "memory.used": "memory_used_mib",
    "memory.total": "memory_total_mib",
    "temperature.gpu": "temperature_c",
    "power.draw": "power_w",
}


def stamp(seconds):
    return f"2026/02/03 08:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def query(fields, gpus, samples, header=True, units=True, every=1.0, apart=0.002):
    def cell(name, n):
        unit, value = FIELDS[name]
        return f"{value(n)} {unit if units else ''}".strip()

    named = (f"{f} [{FIELDS[f][0]}]" if f in FIELDS and FIELDS[f][0] else f for f in fields)
    rows = [
        ", ".join(stamp(s * every + n * apart) if f == "timestamp" else cell(f, n) for f in fields)
        for s in range(samples)
        for n in range(gpus)
    ]
    return "\n".join([", ".join(named)] * header + rows) + "\n"


def truth(field, n):
    value = FIELDS[field][1](n)
    return value if field == "name" else float(value)


def gpus_of(log):
    return summary_of(log)["gpus"]


@pytest.mark.parametrize("seed", range(24))
def test_any_fields_in_any_order_under_their_header(seed):
    chance = random.Random(seed)
    others = [field for field in FIELDS if field != "memory.used"]
    fields = ["timestamp", "memory.used", *chance.sample(others, chance.randint(0, 7))]
    chance.shuffle(fields)
    count = chance.choice([1, 2, 4, 8])
    log = query(fields, count, chance.choice([1, 2, 30]), units=seed % 2)
    wanted = [{KEYS[f]: truth(f, n) for f in fields if f in KEYS} for n in range(count)]
    assert_holds(gpus_of(log), wanted)


@pytest.mark.parametrize("seed", range(24))
def test_without_a_header_the_gpus_are_counted_and_no_figure_is_wrong(seed):
    chance = random.Random(seed)
    usual = ["timestamp", "index", "name", "utilization.gpu", "memory.used", "memory.total"]
    rare = [field for field in FIELDS if field not in usual]
    fields = [f for f in usual if f != "index" or seed % 3] + chance.sample(rare, 4)
    count = chance.choice([1, 2, 8])
    found = gpus_of(query(fields, count, 3, header=False, units=seed % 2))
    assert [(gpu["name"], gpu["memory_total_mib"]) for gpu in found] == [
        ("NVIDIA A100-SXM4-40GB", 40960)
    ] * count
    for n, gpu in enumerate(found):
        assert all(gpu[key] in (None, truth(field, n)) for field, key in KEYS.items())


@pytest.mark.parametrize("count", [1, 2, 8])
@pytest.mark.parametrize(
    ("every", "apart"), [(60, 0.001), (5, 0.12), (1, 0.03), (0.5, 0), (0.1, 0.001), (0.05, 0.001)]
)
def test_rows_close_in_time_are_one_sample(count, every, apart):
    log = query(["timestamp", "temperature.gpu"], count, 41, every=every, apart=apart)
    assert [gpu["temperature_c"] for gpu in gpus_of(log)] == list(range(60, 60 + count))


@pytest.mark.parametrize(("count", "samples"), [(1, 11), (1, 200), (2, 20), (4, 1), (8, 25)])
def test_rows_with_no_time_are_counted_by_how_their_figures_come_round(count, samples):
    log = query(["temperature.gpu", "memory.used"], count, samples)
    assert [gpu["temperature_c"] for gpu in gpus_of(log)] == list(range(60, 60 + count))


ONE = {"util_percent": 71, "memory_used_mib": 900, "memory_total_mib": 6144, "temperature_c": 55}
DATES = {
    "epoch": lambda s: f"{1770000000 + s}",
    "nanoseconds": lambda s: f"{1770000000 + s}.573550209",
    "iso": lambda s: f"2026-02-03T08:15:{s:02}+01:00",
    "plain": lambda s: f"2026-02-03 08:15:{s:02}",
    "date": lambda s: f"Tue Feb  3 08:15:{s:02} AM UTC 2026",
    "elapsed": str,
}


@pytest.mark.parametrize(
    "header",
    [
        "Timestamp,GPU_Util(%),Memory_Used(MiB),Memory_Total(MiB),Temp(C)",
        "time,gpu_util,mem_used,mem_total,temp",
        "date, GPU Utilization (%), Memory Used (MB), Memory Total (MB), Temperature (°C)",
        "ts,util_gpu_pct,used_mib,total_mib,temp_c",
        "# t,gpuUtil,memUsedMB,memTotalMB,gpuTemp",
        '"Time","GPU Usage","VRAM Used","VRAM Total","GPU Temp"',
        "timestamp,utilization_gpu,memory_used,memory_total,temperature_gpu",
        "utilization.gpu [%], memory.used [MiB], memory.total [MiB], temperature.gpu",
    ],
)
def test_a_header_in_the_users_own_words(header):
    rows = "".join(f"{1770000000 + s},71, 900, 6144, 55\n" for s in range(3))
    assert_holds(gpus_of(f"{header}\n{rows}"), [ONE])


@pytest.mark.parametrize("date", DATES.values(), ids=DATES)
@pytest.mark.parametrize("layout", ["{0},{1}\n", "{0},{1}\n{0},{1}\n", "{0}, {1}\n{1}\n"])
def test_a_date_of_the_users_own_on_each_row_or_on_a_samples_first(date, layout):
    rows = "".join(layout.format(date(s), "71, 900, 6144, 55") for s in range(0, 20, 5))
    log = f"timestamp,gpu_util,mem_used,mem_total,temp\n{rows}"
    assert_holds(gpus_of(log), [ONE] * layout.count("\n"))


@pytest.mark.parametrize(
    ("log", "wanted"),
    [
        ("2026-02-03 08:15:00 71 %, 900 MiB, 6144 MiB, 55\n2026-02-03 08:15:05 71 %, 900 MiB, 6144 MiB, 55", [ONE]),
        ("1770000000,0, 71 %, 900 MiB, 6144 MiB, 55\n1770000005,0, 71 %, 900 MiB, 6144 MiB, 55", [ONE]),
        ("time,gpu,util,mem_used,mem_total,temp\n1,0, 71, 900, 6144, 55\n1,1, 71, 900, 6144, 55", [ONE] * 2),
        ("time,gpu,util,mem_used\n1,Tesla T4, 71, 900", [{"name": "Tesla T4", "util_percent": 71}]),
        ("time,name,util,mem_used\n1,Tesla T4, 71, 900", [{"name": "Tesla T4", "util_percent": 71}]),
        ("time,host,gpu_id,gpu_util\n1,a1,0,5\n1,a2,0,6", [{"node": "a1"}, {"node": "a2"}]),
        ("time,gpu_util,gpu_mem_gb\n1,71,1.5", [{"memory_used_mib": 1536}]),
        ("time,cpu_pct,mem_used_mb,gpu_util\n1,12.5,64000,71", [{"memory_used_mib": None, "util_percent": 71}]),
        ("time,gpu_util,mem_used\n1,5,9\nsaving\n2,71,900", [{"util_percent": 71}]),
        ("time,gpu_util,mem_used\n" + "".join(f"{s * 0.55:.0f},71,900\n" for s in range(30)), [{"index": 0}]),
    ],
)  # fmt: skip
def test_other_ways_to_keep_it(log, wanted):
    assert_holds(gpus_of(log), wanted)


@pytest.mark.parametrize(
    "log",
    [
        "epoch,loss,gpu_mem_mb,gpu_util\n1,0.5,900,71",
        "step,lr,gpu_memory\n1,0.001,900",
        "model,batch_size,gpu_util,latency_ms\nresnet,32,71,12.5",
        "gpu,tokens_per_s,memory_mb\nNVIDIA L4,71,900",
        "timestamp,cpu_util(%),Memory_Used(MiB),Memory_Total(MiB),Temp(C)\n1770000000,71, 900, 6144, 55",
        "timestamp,utilization,mem_used,mem_total\n1770000000,71,900,6144",
        "time,temp,power\n1,21,900",
        "pid, process_name, used_gpu_memory [MiB]\n4242, python, 900 MiB",
        "timestamp, gpu_name, pid, used_gpu_memory [MiB]\n2026/02/03 08:15:00.100, Tesla T4, 4242, 900 MiB",
        "node,gpus,mem_total\na1,8,512000",
        "time,gpu_util,gpu_temp\n1,9000,55",
        "Tesla Model 3, 2020, 45\nNVIDIA Corp, 120, 45",
    ],
)
def test_no_other_csv_grows_a_gpu(log):
    assert gpus_of(log) == []


UNKNOWN = dict.fromkeys(["memory_used_mib", "memory_total_mib"])


@pytest.mark.parametrize(
    ("log", "wanted"),
    [
        ("timestamp,gpu_index,gpu_name,utilization_gpu,utilization_memory,memory_used,memory_total,temperature\n2026-02-03 08:15:00,0, Tesla T4, 71, 9, 900, 6144, 55", [ONE]),
        ("Timestamp,GPU,Temperature(C),Utilization(%),Memory_Used(MB),Memory_Total(MB)\n08:15:00,0,55,71,900,6144", [ONE]),
        ("t_s,gpu_util_pct,mem_util_pct,mem_used_mib,mem_total_mib,temp_c,sm_clock_mhz\n0.5,71,9,900,6144,55,1410\n1.0,71,9,900,6144,55,1410", [ONE]),
        ("Time, Temp, Util, Mem Used, Mem Total, GPU\n08:15:00, 55, 71%, 900MiB, 6144MiB, 0", [ONE]),
        ("time,gpu_model,gpu_util\n1,Tesla T4,71", [{"name": "Tesla T4"}]),
        ("name, driver_model.current, memory.total [MiB]\nTesla T4, TCC, 6144 MiB", [{"memory_total_mib": 6144}]),
        ("index, name, driver_version\n0, Tesla T4, 535.104.05\n1, Tesla T4, 535.104.05", [{"name": "Tesla T4"}] * 2),
        ("time,gpu0_util,gpu0_temp,gpu1_util,gpu1_temp\n1,5,40,71,55", [{"temperature_c": 40}, {"temperature_c": 55}]),
        ("time;gpu_util;mem_used;mem_total;temp\n1;71;900;6144;55", [ONE]),
        ("[08:15:00] GPU: 71 %, 900 MiB, 6144 MiB, 55\n[08:15:05] GPU: 71 %, 900 MiB, 6144 MiB, 55", [ONE]),
        ("Tue Feb  3 08:15:00 UTC 2026: 71 %, 900 MiB, 6144 MiB, 55\nTue Feb  3 08:15:05 UTC 2026: 71 %, 900 MiB, 6144 MiB, 55", [ONE]),
        ("GPU: NVIDIA A10, 23028 MiB", [{"name": "NVIDIA A10", "memory_total_mib": 23028}]),
        ("Tesla T4, 15360 MiB\nworking\nTesla T4, 15360 MiB", [{"memory_total_mib": 15360}]),
        ("Tue Feb  3 08:15:00 UTC 2026\n71 %, 900 MiB, 6144 MiB, 55\n71 %, 900 MiB, 6144 MiB, 55\n" * 3, [ONE] * 2),
        ("time,gpu_util,mem_used,mem_total\n1,71,3.5,24.0", [UNKNOWN | {"util_percent": 71}]),
        ("time,gpu_util,mem_used,mem_total\n1,71,943718400,6442450944", [UNKNOWN | {"util_percent": 71}]),
        ("time,gpu_util,gpu_mem\n1,71,45", [UNKNOWN]),
        ("timestamp,gpu_util,mem_used\n" + "".join(f"20260203_0815{s:02},71,900\n" * 2 for s in range(4)), [{"util_percent": 71}] * 2),
        ("timestamp,gpu_util,mem_used\n" + "".join(f"2026-02-03_08-15-{s:02},71,900\n" * 2 for s in range(4)), [{"util_percent": 71}] * 2),
        ('"time","gpu_util","mem_used","mem_total","temp",\n"1","71","900","6144","55",', [ONE]),
        ("time,gpu_util,mem_used,mem_total,temp,power\n1,71,900,6144,55,nan\n1,71,900,6144,55,9", [ONE] * 2),
        ("time,gpu_util,mem_used,mem_total,temp,power\n1770000000,71,900,6144,55,", [ONE]),
        ("gpu,time,memory_mb\n1,12.5,900\n2,6.5,900\n4,3.5,900", []),
        ("size,gpu_time,total\n1,12,900", []),
        ("n,use_gpu,time\n100,1,2.5", []),
        ("num_gpu,power,time\n2,250,9", []),
    ],
)  # fmt: skip
def test_scripts_of_other_habits(log, wanted):
    assert_holds(gpus_of(log), wanted)
