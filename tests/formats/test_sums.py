"""report with several files, or with none."""

import re

from support.pprof import foreign_profile
from support.product import Stacks, run
from support.reports import FORMAT_1, folded

CPU = ["samples/count", "cpu/nanoseconds"]


def table(*args, **options):
    text = run("report", "--no-children", "--field-separator", "|", *args, **options).stdout
    return [line for line in text.split("\n\n#")[0].splitlines() if not line.startswith("#")]


def script(host, function, period=1000, event="cpu-clock"):
    return (f"# hostname : {host}\napp 7 1.000000: {period:10} {event}:\n"
            f"\t{'1124':>16} {function} (/bin/app)\n\t{'1200':>16} main (/bin/app)\n\n")


def write(folder, **files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in files]


def test_a_profile_summed_with_itself_doubles_and_keeps_its_detail(tmp_path):
    run("report", FORMAT_1, FORMAT_1, "-o", tmp_path / "sum")
    once = Stacks.parse(folded(FORMAT_1.read_bytes()))
    assert Stacks.parse(folded((tmp_path / "sum").read_bytes())) == once + once
    keys = "pid,tid,cpu,cgroup,dso,symbol,srcline"
    assert table(tmp_path / "sum", "-s", keys) == table(FORMAT_1, FORMAT_1, "-s", keys) == table(FORMAT_1, "-s", keys)
    text = run("report", tmp_path / "sum").stdout
    assert "200 samples of cpu-clock, 6 lost, 2 throttled, 90.0% complete" in text
    assert "4.00 seconds, 0.50 CPUs busy" in text and "10 samples of page-faults" in text


def test_clocks_add_up_as_time_whatever_their_names(tmp_path):
    files = write(tmp_path, a=script("alpha", "work", 1000), b=foreign_profile(CPU, [([1], [1, 3000])]))
    assert table(*files, "-n") == ["75.00%|1|app|[.] main", "25.00%|1|app|[.] work"]


def test_formats_with_no_unit_in_common_add_up_as_samples(tmp_path):
    files = write(tmp_path, a="app;main;work 6\n", b=script("alpha", "work", 9000, "cycles"),
                  c=foreign_profile(CPU, [([1], [3, 3000])]))
    for order in files, files[::-1]:
        assert table(*order, "-n") == ["70.00%|7|app|[.] work", "30.00%|3|app|[.] main"]
        assert "weighs the same" in run("report", *order).stderr


def test_other_events_stay_apart(tmp_path):
    files = write(tmp_path, a=script("alpha", "work"), b=script("alpha", "touch", 1, "page-faults"))
    assert re.findall(r"(\d) samples of ([\w-]+)", run("report", *files).stdout) == [
        ("1", "cpu-clock"), ("1", "page-faults")]


def test_hosts_and_files_tell_the_parts_apart(tmp_path):
    write(tmp_path, a=script("alpha", "work", 5000), b=script("beta", "work", 3000), c=script("beta", "rest", 2000))
    run("report", "a", "b", "c", "-o", "sum", cwd=tmp_path)
    for files in ("a", "b", "c"), ("sum",):
        assert table(*files, "-s", "file,host", cwd=tmp_path) == ["50.00%|a|alpha", "30.00%|b|beta", "20.00%|c|beta"]
        assert table(*files, "-s", "host,sym", cwd=tmp_path)[:2] == ["50.00%|alpha|[.] work", "30.00%|beta|[.] work"]
        assert len(table(*files, "-s", "pid", cwd=tmp_path)) >= 2, "pid 7 of two hosts is two processes"
    assert table("a", "-s", "file", cwd=tmp_path) == ["100.00%|a"]


def test_a_sum_of_many_files_is_no_larger_than_their_distinct_stacks(tmp_path):
    files = write(tmp_path, **{f"p{n}": script(f"host{n}", f"f{n % 3}").replace(" 7 ", f" {n + 1} ")
                               for n in range(300)})
    few, many = (run("report", *some, "-o", "-", text=False).stdout for some in (files[:30], files))
    assert len(many) < len(few) + 20
    assert folded(many) == "".join(f"app;main;f{n} 100\n" for n in range(3))
    assert len(table(*files, "-s", "host")) == 300


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    files = write(tmp_path, good="app;main 1\n", bad="Dear reader\n")
    assert f"cannot read {files[1]}" in run("report", *files, status=1).stderr
    assert "missing" in run("report", files[0], tmp_path / "missing", status=1).stderr


def test_with_no_file_it_reads_the_usual_one(tmp_path):
    assert "tui-top.pb.gz" in run("report", status=2, cwd=tmp_path).stderr
    write(tmp_path, **{"perf.data": "app;main 1\n"})
    assert run("report", cwd=tmp_path).stdout.startswith("# 1 samples")
    write(tmp_path, **{"tui-top.pb.gz": FORMAT_1.read_bytes()})
    assert run("report", cwd=tmp_path).stdout.startswith("# 100 samples")
