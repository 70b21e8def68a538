//! `cinch bench compare`.

use serde_json::json;

use crate::support::{Folder, assert_has, tests};

tests![
    text_names_each_change,
    csv_shows_the_numeric_statistics,
    html_keeps_names_as_text,
    medians_are_over_the_same_tasks,
    an_undecided_task_is_no_true_negative,
    no_runs_are_no_error,
];

fn two_arms(folder: &Folder) {
    folder.corpus(&[
        ("same", "true", "safe"),
        ("gained", "valid-free", "has --slice && unsafe invalid-free || stop unknown solver"),
        ("<i>flip&", "valid-deref", "has --slice && safe || unsafe invalid-deref"),
        ("misnamed", "valid-memtrack", "unsafe invalid-deref"),
    ]);
    folder.succeeds("run corpus --tool fake -o results --arm control=--no-slice --arm '<b>=--slice'");
}

fn text_names_each_change(folder: &Folder) {
    two_arms(folder);
    let text = folder.succeeds("compare results");
    assert_has(&text, "<b> against control: 1 gained, 1 lost\nverdict flips: 1");
    assert_has(&text, "valid-memsafety control 4 2 1 1 0 1 1 0 -13");
    assert_has(&text, "valid-memsafety <b> 4 2 1 1 1 1 0 0 -45");
    assert_has(&text, "unknown solver 1 0");
    let listed = |title| {
        let table = text.split("\n\n").find(|table| table.starts_with(title)).unwrap();
        table.lines().skip(2).map(|line| line.split_whitespace().nth(1).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(listed("Verdict flips"), ["<i>flip&.yml"]);
    assert_eq!(listed("Wrong answers"), ["<i>flip&.yml", "misnamed.yml"]);
    assert_eq!(listed("Tasks whose outcome changed"), ["<i>flip&.yml", "gained.yml"]);
    assert_has(&folder.succeeds("compare results --by category"), "valid-memsafety/tasks control 4");
}

fn csv_shows_the_numeric_statistics(folder: &Folder) {
    two_arms(folder);
    let csv = folder.succeeds("compare results --format csv");
    let lines: Vec<&str> = csv.lines().collect();
    assert_eq!(lines.len(), 9);
    assert!(lines[0].ends_with(",message,stats.paths,stats.slice.seconds"));
    assert_has(lines[2], ",<b>,safe,,,wrong-true,,flip,-32,");
    assert_has(
        lines[4],
        "valid-memsafety,tasks,gained.yml,false,valid-free,<b>,unsafe,invalid-free,,correct-false,,gained,1,",
    );
    assert!(lines[4].ends_with(",3,0.25"));
}

fn html_keeps_names_as_text(folder: &Folder) {
    two_arms(folder);
    let html = folder.succeeds("compare results --format html");
    assert_eq!(
        (html.matches("<svg").count(), html.matches("<polyline").count(), html.matches("<circle").count()),
        (2, 2, 4)
    );
    assert_has(&html, "&lt;i&gt;flip&amp;.yml");
    for absent in ["<i>", "<b>", "<script", "http", "NaN"] {
        assert!(!html.contains(absent), "{absent}");
    }
}

/// Writes `results` for CASTLE tasks, each with its label, and a verdict and a time for arms `x` and `y`.
fn made_up(folder: &Folder, tasks: &[(bool, &[(&str, f64)])]) {
    let header = json!({"format": "cinch-bench-results", "version": 1, "limits": {"cpu_seconds": 10, "memory_mb": 100},
        "arms": [{"name": "x", "flags": []}, {"name": "y", "flags": []}], "tool": "", "corpus": "", "tasks": tasks.len()});
    let mut text = format!("{header}\n");
    for (name, (expected, runs)) in tasks.iter().enumerate() {
        for ((verdict, seconds), arm) in runs.iter().zip(["x", "y"]) {
            let task = json!({"suite": "castle", "category": "CWE1", "name": name.to_string(), "expected": expected});
            let record = json!({"task": task, "arm": arm, "answer": {"verdict": verdict},
                "cpu_seconds": seconds, "wall_seconds": seconds, "peak_mb": 1, "stats": {}});
            text += &format!("{record}\n");
        }
    }
    folder.write("results", &text);
}

fn medians_are_over_the_same_tasks(folder: &Folder) {
    made_up(
        folder,
        &[
            (true, &[("safe", 0.5), ("safe", 1.5)]),
            (true, &[("safe", 2.0), ("safe", 0.25)]),
            (true, &[("safe", 4.0), ("safe", 0.75)]),
            (true, &[("unknown", 10.0), ("safe", 9.0)]),
            (true, &[("safe", 7.0)]),
        ],
    );
    let text = folder.succeeds("compare results");
    assert_has(&text, "left out: 1 task that not every arm has run");
    assert_has(&text, "castle x 16.500 3 2.000 2 3.000\n castle y 11.500 3 0.750 2 0.500");
    assert_has(
        &folder.succeeds("compare results --format summary-csv"),
        "castle,y,4,4,4,0,0,0,0,0,8,11.500,3,0.750,2,0.500,0,0,0,4,0,\n",
    );
}

fn an_undecided_task_is_no_true_negative(folder: &Folder) {
    made_up(
        folder,
        &[
            (true, &[("safe", 0.0), ("unknown", 0.0)]),
            (true, &[("safe", 0.0), ("unsafe", 0.0)]),
            (false, &[("unsafe", 0.0), ("unsafe", 0.0)]),
            (false, &[("safe", 0.0), ("error", 0.0)]),
        ],
    );
    assert_has(
        &folder.succeeds("compare results"),
        "TP FN FP TN undecided found-percent\n castle x 1 1 0 2 0 50.0\n castle y 1 0 1 0 2 50.0",
    );
}

fn no_runs_are_no_error(folder: &Folder) {
    made_up(folder, &[]);
    for format in ["text", "csv", "summary-csv", "html"] {
        assert!(!folder.succeeds(&format!("compare results --format {format}")).contains("NaN"));
    }
}
