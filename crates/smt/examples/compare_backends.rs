//! Times both of our routes to CaDiCaL against Z3 on dumped queries, and checks that they agree.
//!
//! Usage: `compare_backends FOLDER [EFFORT]`, where the folder was given as `SolverOptions::dump_to`.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use cinch_smt::{Effort, Query};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Z3's two solvers differ widely, so both get a turn: the incremental one, and the one for single queries.
const Z3_CHECKS: [(&str, &str); 2] =
    [("z3 incremental", "(check-sat)"), ("z3 tactic", "(check-sat-using default)")];

struct Z3 {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Z3 {
    fn start(timeout: Duration) -> Result<Self> {
        let mut command = Command::new("z3");
        command
            .args(["-in", &format!("-t:{}", timeout.as_millis())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().map_err(|error| format!("cannot run z3: {error}"))?;
        let input = process.stdin.take().expect("the input is piped");
        let output = BufReader::new(process.stdout.take().expect("the output is piped"));
        let mut z3 = Self { process, input, output };
        z3.ask("(push)(pop)(check-sat)\n")?;
        Ok(z3)
    }

    fn ask(&mut self, script: &str) -> Result<Option<bool>> {
        self.input.write_all(script.as_bytes())?;
        let mut answer = String::new();
        self.output.read_line(&mut answer)?;
        match answer.trim() {
            "sat" => Ok(Some(true)),
            "unsat" => Ok(Some(false)),
            "unknown" => Ok(None),
            other => Err(format!("z3 answered `{other}`").into()),
        }
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        // It may have ended already, which is as good.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[derive(Default)]
struct Tally {
    times: Vec<Duration>,
    answers: Vec<Option<bool>>,
}

impl Tally {
    fn time(&mut self, solve: impl FnOnce() -> Result<Option<bool>>) -> Result<()> {
        let began = Instant::now();
        self.answers.push(solve()?);
        self.times.push(began.elapsed());
        Ok(())
    }

    fn print(&self, name: &str) {
        let mut times = self.times.clone();
        times.sort_unstable();
        let count = |answer| self.answers.iter().filter(|&&given| given == answer).count();
        let (total, percentile) =
            (times.iter().sum::<Duration>(), |part: usize| times[(times.len() - 1) * part / 100]);
        print!("{name:<16}{:>8}{:>8}{:>8}", count(Some(true)), count(Some(false)), count(None));
        println!(
            "{total:>12.2?}{:>12.2?}{:>12.2?}{:>12.2?}",
            percentile(50),
            percentile(99),
            percentile(100)
        );
    }
}

fn read_queries(folder: &str) -> Result<Vec<(PathBuf, Query)>> {
    let mut queries = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "query") {
            let query =
                fs::read_to_string(&file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?;
            queries.push((file, query));
        }
    }
    queries.sort_by(|a, b| a.0.cmp(&b.0));
    if queries.is_empty() { Err(format!("{folder} has no .query files").into()) } else { Ok(queries) }
}

fn compare() -> Result<bool> {
    let mut arguments = env::args().skip(1);
    let queries = read_queries(&arguments.next().ok_or("usage: compare_backends FOLDER [EFFORT]")?)?;
    let effort = Effort(arguments.next().map_or(Ok(3), |level| level.parse())?);
    println!(
        "{:<16}{:>8}{:>8}{:>8}{:>12}{:>12}{:>12}{:>12}",
        "", "sat", "unsat", "gave up", "total", "median", "99%", "longest"
    );

    let mut ours = Tally::default();
    queries.iter().try_for_each(|(_, query)| ours.time(|| Ok(query.is_satisfiable(effort))))?;
    ours.print("blasted");

    let mut agree = true;
    let mut report = |name: &str, theirs: &Tally| {
        theirs.print(name);
        for ((file, _), answers) in queries.iter().zip(ours.answers.iter().zip(&theirs.answers)) {
            if matches!(answers, (Some(ours), Some(theirs)) if ours != theirs) {
                println!("{name} disagrees on {}", file.display());
                agree = false;
            }
        }
    };
    let mut outlined = Tally::default();
    queries
        .iter()
        .try_for_each(|(_, query)| outlined.time(|| Ok(query.is_satisfiable_in_outline(effort))))?;
    report("outlined", &outlined);

    for (name, check) in Z3_CHECKS {
        let mut z3 = Z3::start(Duration::from_millis(50) * 4u32.pow(effort.0.min(10)))?;
        let mut theirs = Tally::default();
        for (file, query) in &queries {
            let script = format!("(push)\n{}{check}\n(pop)\n", query.to_smtlib());
            theirs.time(|| z3.ask(&script)).map_err(|error| format!("{}: {error}", file.display()))?;
        }
        report(name, &theirs);
    }
    Ok(agree)
}

fn main() -> ExitCode {
    match compare() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
