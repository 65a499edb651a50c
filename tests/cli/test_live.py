"""The live commands."""

import csv
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from live_cases import SPACES, play, sql, summary, write_lock

import lipband as lb
from lipband.cli import main
from lipband.live.stores.sqlite import database

SHOP = "init shop.db --interval 5 80 --reward-range -10 80 --seed 0"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lipband(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    if code:
        assert not result.stdout
        return result.stderr
    return json.loads(result.stdout) if "--json" in line else result.stdout


def test_the_commands_do_what_the_library_does():
    assert lipband(f"{SHOP} --step 0.5 --json")["reward_range"] == [-10, 80]
    bandit = lb.Bandit(lb.Interval(5, 80, step=0.5), reward_range=(-10, 80), seed=0)
    assert lipband("best shop.db --json")["arm"] is None
    assert lipband("best shop.db") == "no reward yet\n"
    assert lipband("ask shop.db --json") == {"id": 1, "arm": bandit.ask().arm}
    assert lipband("ask shop.db --within 20 30") == f"2\t{bandit.ask(within=(20, 30)).arm}\n"
    batch = lipband("ask shop.db --count 2 --among 7 --among 9.5 --json")["trials"]
    assert [lb.Trial(**trial) for trial in batch] == bandit.ask_many(2, within={7, 9.5})
    assert lipband("tell shop.db 2 -2.5 --json") == {"id": 2, "reward": -2.5}
    assert lipband("cancel shop.db 1") == ""
    Path("sales.csv").write_text("Price;Revenue\n" + "12,5;12,5\n" * 40 + "60;0\n")
    loaded = lipband("observe shop.db sales.csv --arm price --reward revenue --json")
    assert loaded == {"loaded": 41, "observations": 42}
    bandit.tell(2, -2.5)
    bandit.cancel(1)
    bandit.observe([12.5] * 40 + [60], [12.5] * 40 + [0])
    assert lipband("best shop.db --confidence 0.9 --json")["low"] == bandit.best(confidence=0.9).low
    status = lipband("status shop.db --rebuild --json")
    assert (status["trials"], status["pending"], status["best"]["arm"]) == (4, batch, 12.5)
    assert "4, of which 2 open: 3, 4" in lipband("status shop.db")


def test_contexts_costs_and_drift():
    init = "--interval 5 80 --unbounded --minimize --drift"
    init += " --context device=choice:phone,pc --context basket=interval:0:500"
    made = lipband(f"init a.db {init} --seed 0 --json")
    assert (made["reward_range"], made["minimize"], made["drift"]) == (None, True, True)
    context, typed = {"device": "pc", "basket": 12.5}, "--context device=pc --context basket=12.5"
    trial = lipband(f"ask a.db {typed} --json")
    assert (trial["context"], lipband("status a.db --json")["pending"]) == (context, [trial])
    lipband("tell a.db 1 1234.5")
    Path("past.csv").write_text("Basket;Device;arm;reward\n" + "12,5;pc;20;3,5\n12,5;pc;70;900\n" * 30)
    assert lipband("observe a.db past.csv --json")["loaded"] == 60
    best, found = lb.Bandit.open("a.db").best(context=context), lipband(f"best a.db {typed} --json")
    assert (found["arm"], found["mean"], found["approximate"]) == (best.arm, best.mean, True)
    assert 60 <= lipband(f"best a.db {typed} --within 60 80 --json")["arm"] <= 80
    assert "approximate 95% interval" in lipband(f"status a.db {typed}")
    assert "it depends on the context" in lipband("status a.db --csv out.csv")
    lipband(f"init b.db {init}")
    lipband("observe b.db out.csv")
    assert sql("b.db", "SELECT context, count(*) FROM details GROUP BY 1") == [(json.dumps(context), 61)]

    Path("bad.csv").write_text("basket,device,arm,reward\n1,pc,20,3\n900,pc,20,3\n")
    lipband("init c.db --interval 0 1 --unbounded")
    lipband("init d.db --interval 0 1 --context interval:0:9:step=3")
    assert lipband("ask d.db --context 6 --json")["context"] == 6
    for line, message in [
        ("ask a.db", "--context must be given"),
        ("best a.db --context device=pc", "--context: field 'basket' is missing"),
        (f"ask a.db {typed} --context age=3", "field 'age' is unknown"),
        ("ask d.db --context 12", "--context: it must be in Interval"),
        ("observe a.db bad.csv", "row 3, column 'basket': a context must be in Interval(0, 500)"),
        ("observe a.db past.csv --context device,reward", "must name different columns"),
        ("ask c.db --context 1", "--context must be left out"),
        ("observe c.db bad.csv --context device", "--context must be left out"),
        ("init e.db --interval 0 1 --unbounded --reward-range 0 1", "not both"),
    ]:
        assert message in lipband(line, 2)
    lipband("ask c.db")
    lipband("tell c.db 1 7")
    assert lipband("best c.db --json").items() >= {"mean": 7, "low": None, "high": None}.items()


def test_an_export_spares_other_databases():
    lipband(SHOP)
    lipband("init other.db --interval 0 1")
    for name in ("other.db", "other.db-wal"):
        assert "must not overwrite a SQLite database" in lipband(f"status shop.db --csv {name}", 2)
    assert lb.Bandit.open("other.db").observations == 0


def test_a_box():
    lipband("init b.db --box -1,0 1,5 --policy zooming --lipschitz 1 --horizon 1e4 --expire-after 60")
    x, y = json.loads(lipband("ask b.db --within -1,4 -0.5,5").split("\t")[1])
    assert -1 <= x <= -0.5
    assert 4 <= y <= 5
    assert "after 60 s, with no reward" in lipband("status b.db")


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        (SHOP, 2, "never overwrites"),
        ("init new.db", 2, "give one of --interval"),
        ("init new.db --interval 0 1 --box 0 1", 2, "give one of --interval"),
        ("init new.db --interval 80 5", 2, "low must be at most high"),
        ("init new.db --box 0,x 1,1", 2, "a corner must be numbers"),
        ("init new.db --box 0 1 --step 1", 2, "--step goes only with"),
        ("init new.db --interval 0 1 --lipschitz 1", 2, "takes no --lipschitz"),
        ("init new.db --interval 0 1 --policy hoo", 2, "give horizon"),
        ("ask new.db", 2, "no such bandit file"),
        ("ask bad.csv", 2, "not a lipband file"),
        ("ask shop.db --within 90 95", 2, "within must hold an arm"),
        ("ask shop.db --among 7", 2, "takes --within"),
        ("ask shop.db --count -1", 2, "count must be"),
        ("tell shop.db 2 nan", 2, "reward must be"),
        ("tell shop.db 2 81", 2, "reward must be from -10 to 80"),
        ("tell shop.db 3 1", 2, "trial 3 is unknown"),
        ("tell shop.db 1 1", 3, "trial 1 is closed"),
        ("cancel shop.db 1", 3, "trial 1 is closed"),
        ("observe shop.db bad.csv", 2, "row 4"),
        ("best shop.db --confidence 95", 2, "confidence must be"),
        ("status shop.db --csv ./shop.db", 2, "must not be the bandit's own file"),
        ("status shop.db --csv shop.db-wal", 2, "must not be the bandit's own file"),
        ("status shop.db --csv shop.db-shm", 2, "must not be the bandit's own file"),
    ],
)
def test_a_mistake_has_its_code_and_changes_nothing(line, code, message):
    for step in (SHOP, "ask shop.db --count 2", "tell shop.db 1 5"):
        lipband(step)
    Path("bad.csv").write_text("arm,reward\n12.37,12.37\n40.10,0\n95,0\n" + "5,0\n" * 30)
    before = Path("shop.db").read_bytes()
    assert message in lipband(f"{line} --json", code)
    assert Path("shop.db").read_bytes() == before
    assert not Path("new.db").exists()


def test_a_file_that_cannot_be_written_has_its_own_code(monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    lipband(SHOP)
    with write_lock("shop.db"):
        assert "stayed locked" in lipband("ask shop.db", 4)


def test_labels_stay_text_in_a_terminal_and_a_spreadsheet():
    Path("items.csv").write_text("name,size\n007,1\n=1+1,2\nx,4\n")
    lipband("init items.db --items items.csv --label name")
    for number, label in enumerate(["007", "=1+1"], 1):
        assert lipband(f"ask items.db --among {label}") == f"{number}\t{label}\n"
        lipband(f"tell items.db {number} 1")
    assert "--among must name one of" in lipband("ask items.db --among 7", 2)
    lipband("status items.db --csv out.csv")
    assert [row["arm"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == [
        "'007",
        "'=1+1",
    ]
    play(lb.Bandit(lb.Points([0], labels=["\x1b[2J\x9b\n"]), path="odd.db"), 1)
    for command in ("ask", "best", "status"):
        assert r'"\u001b[2J\u009b\n"' in lipband(f"{command} odd.db")


@pytest.mark.parametrize("name", ["interval", "ticks", "box", "subset", "points", "graph", "taxonomy"])
def test_an_export_loads_as_history(name):
    source, copy = (lb.Bandit(SPACES[name][0], seed=0, path=path) for path in ("source.db", "copy.db"))
    play(source, 40)
    lipband("status source.db --csv rewards.csv")
    lipband("observe copy.db rewards.csv")
    assert copy.observations == 40
    assert summary(copy)[2][0] == summary(source)[2][0]


def test_the_plot_shows_reward_against_arm():
    lipband(SHOP)
    lipband("status shop.db --plot empty.svg")
    bandit = lb.Bandit.open("shop.db")
    bandit.observe([10, 10, 30], [10, 0, 30])
    lipband("status shop.db --plot shop.png")
    assert Path("shop.png").read_bytes().startswith(b"\x89PNG")
    assert bandit.plot().collections[0].get_offsets().ravel().tolist() == pytest.approx([10, 5, 30, 30])


def test_the_commands_import_nothing_slow():
    """A plain call of `np.unique` or `np.union1d` imports `numpy.ma`."""
    lipband(SHOP)
    script = (
        "import sys; from lipband.cli import main\n"
        "for line in ('ask shop.db', 'tell shop.db 1 0', 'best shop.db', 'status shop.db'):\n"
        "    main(line.split(), standalone_mode=False)\n"
        "slow = {'scipy', 'matplotlib', 'rich', 'pandas', 'numpy.ma', 'numpy.polynomial', 'lipband.files'}\n"
        "slow |= {'lipband.problems', 'lipband.policies.grid', 'lipband.cli.sources'}\n"
        "assert not slow & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_time_that_no_date_has_is_exported_as_an_empty_cell():
    for line in (SHOP, "ask shop.db", "tell shop.db 1 3"):
        lipband(line)
    sql("shop.db", "UPDATE events SET time = 1e12")
    lipband("status shop.db --csv rewards.csv")
    (row,) = csv.DictReader(Path("rewards.csv").read_text("utf-8-sig").splitlines())
    assert (row["time"], float(row["reward"])) == ("", 3)
