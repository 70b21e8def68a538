//! The files that `--out` writes.

use std::path::Path;

use cinch_verdict::{Exhibit, Findings, ShownStep};
use itertools::izip;

use crate::competition::Task;
use crate::file::File;
use crate::model::{Remark, Report, Step};
use crate::native::Native;
use crate::wording::Wording;

/// The functions of `runtime/contracts.c` in which a run of the real code can fail.
const CHECKS_OF_CLAUSES: [&str; 4] =
    ["__cinch_broken", "__cinch_check_write", "__cinch_check_free", "__cinch_check_object"];

impl Report {
    /// For the report of these findings, with an exhibit for each violation. There is no `native` for a program that no
    /// compiler takes.
    pub fn add_evidence(
        &mut self,
        findings: &Findings,
        exhibits: &[Exhibit],
        native: Option<&Native>,
        task: &Task,
    ) {
        let wording = Wording::of(task.module);
        let step_of = |step: &ShownStep| Step {
            thread: step.thread,
            location: wording.location(step.location),
            changes: step.changes.clone(),
            state: step.state.clone(),
        };
        for (violation, found, exhibit) in izip!(&mut self.violations, &findings.violations, exhibits) {
            violation.steps = exhibit.steps.iter().map(step_of).collect();
            let breaks_clause =
                found.library_function.as_deref().is_some_and(|name| CHECKS_OF_CLAUSES.contains(&name));
            let reproducer = native
                .filter(|_| !breaks_clause)
                .and_then(|native| native.reproducer(violation, found.fault.kind(), exhibit));
            if reproducer.is_none() {
                let cause = if native.is_none() {
                    "a C compiler cannot build the program as it is"
                } else if breaks_clause {
                    "other compilers ignore contracts"
                } else {
                    "the run has too many inputs"
                };
                let message = format!("there is no native reproducer, because {cause}");
                self.notes.push(Remark::new("no-reproducer", message));
            }
            let witness = task.violation_witness(found, exhibit.stimuli.as_deref().unwrap_or_default());
            violation.files = reproducer.into_iter().flatten().chain(witness).collect();
        }
        if findings.verdict == cinch_verdict::Verdict::Safe {
            self.witnesses.extend(task.correctness_witness(&findings.cycles));
        }
    }

    /// Each is named by its bytes. With several entries, each has a folder of its own.
    pub fn corpus_files(&self) -> Vec<File> {
        let files_of = |(name, report): (&str, &Self)| {
            let own = name.replace(|letter: char| !letter.is_alphanumeric(), "_") + "/";
            let folder = if self.entries.is_empty() { "" } else { &own };
            let file = |bytes: &Vec<u8>| {
                File::new(
                    format!("corpus/{folder}{:016x}", cinch_util::fnv1a(bytes.iter().copied())),
                    bytes.clone(),
                )
            };
            report.corpus.iter().map(file).collect::<Vec<_>>()
        };
        self.parts().into_iter().flat_map(files_of).collect()
    }

    /// `root` is that of the repository.
    pub fn evidence(&self, root: &Path, fails_on_unknown: bool) -> Vec<File> {
        let mut files = vec![
            File::new("report.json", self.to_json()),
            File::new("report.html", self.to_html()),
            File::new("report.sarif", self.to_sarif(root)),
            File::new("junit.xml", self.to_junit(fails_on_unknown)),
        ];
        files.extend_from_slice(&self.witnesses);
        for (violation, number) in self.violations.iter().zip(1..) {
            let folder = if number == 1 { String::new() } else { format!("violation-{number}/") };
            files.extend(violation.files.iter().map(|file| file.within(&folder)));
        }
        for (entry, number) in self.entries.iter().zip(1..) {
            files.extend(entry.report.witnesses.iter().map(|file| file.within(&format!("entry-{number}/"))));
        }
        files
    }
}
