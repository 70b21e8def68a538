//! The clients that make at least every legal call.

use itertools::Itertools;

use super::Writer;
use super::step::Values;
use crate::model::{Fate, Nullness, Returned, Stage};
use crate::program::Site;

const IN_LOOP: Values = Values::General { is_in_loop: true };

/// What the handle that a loop holds is to one call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    None,
    Made,
    /// That of the slot at this position.
    Argument(usize),
}

impl Writer<'_> {
    /// The changers that a loop can call.
    fn usable(&self, changers: &[usize]) -> Vec<usize> {
        let is_usable = |&&own: &&usize| {
            let function = &self.api.functions[own];
            function.obstacle.is_none() && !function.takes_handles() && function.stage == Stage::Any
        };
        changers.iter().filter(is_usable).copied().collect()
    }

    fn close_with_entry(&mut self, entry: &str, call: &str) {
        self.put("}");
        self.put(&format!("void {entry}(void) {{ {call}; }}"));
    }

    fn initialize(&mut self, initializers: &[usize]) {
        for &function in initializers {
            self.put_at(Site::Step(vec![function]), "cinch_any_range(0, 0);");
            self.step_in_loop(function, Part::None);
        }
    }

    /// A loop that makes any of these calls.
    fn any_steps(&mut self, steps: &[(usize, Part)]) {
        if steps.is_empty() {
            return;
        }
        self.put("while (cinch_any_bool()) {");
        let site = Site::Step(steps.iter().map(|step| step.0).collect());
        self.put_at(site, &format!("switch (cinch_any_range(0, {})) {{", steps.len() - 1));
        for (case, &(function, part)) in steps.iter().enumerate() {
            self.put(&format!("case {case}:"));
            self.step_in_loop(function, part);
            self.put("break;");
        }
        self.put("}");
        self.put("}");
    }

    pub(super) fn one_call(&mut self, entry: &str, function: usize, changers: &[usize]) {
        let (own, values) = (&self.api.functions[function], Values::General { is_in_loop: false });
        let initializers = if changers.is_empty() { Vec::new() } else { self.api.initializers(&[function]) };
        let changers = self.usable(if own.stage == Stage::First { &[] } else { changers });
        let all = [&initializers[..], &changers, &[function]].concat();
        self.helpers(&all, true);
        let call = self.open_function("static void ", &format!("client_calls{}", self.suffix), &all);
        self.initialize(&initializers);
        self.any_steps(&changers.iter().map(|&changer| (changer, Part::None)).collect_vec());
        self.put_at(Site::Step(vec![function]), "cinch_any_range(0, 0);");
        for (position, handle) in own.handles() {
            let slot = &own.slots[position];
            self.put(&format!(
                "void *block{position} = cinch_any_buffer({});",
                handle.any_size.as_deref().unwrap_or("0")
            ));
            let null = if slot.nullness == Nullness::Never { "" } else { "cinch_any_bool() ? NULL : " };
            let same = handle
                .may_equal
                .iter()
                .map(|other| format!("cinch_any_bool() ? (void *){other} : "))
                .join("");
            self.put(&format!("{} = {null}{same}block{position};", slot.declaration));
        }
        self.set_up(function, values, None);
        self.call(function, values);
        // What the variables hold at the exit has not leaked.
        self.put("exit(0);");
        self.put("}");
        self.put("exit(0);");
        self.close_with_entry(entry, &call);
    }

    fn helper_of(&self, verb: &str, family: usize) -> String {
        format!("client_{verb}_{}{}", self.api.families[family].name, self.suffix)
    }

    /// Each family gets a function that returns a handle in any state. It calls itself where a call needs a second one.
    pub(super) fn all_calls(&mut self, entry: &str, family: usize) {
        let (members, families) = self.api.members_of(family);
        let members =
            members.into_iter().filter(|&own| self.api.functions[own].obstacle.is_none()).collect_vec();
        let (initializers, changers) =
            (self.api.initializers(&members), self.usable(&self.api.changers(&members)));
        let changers = changers.into_iter().filter(|own| !members.contains(own)).collect_vec();
        self.helpers(&[&initializers[..], &changers, &members].concat(), true);
        for &own in &families {
            let ty = &self.api.families[own].ty;
            self.put(&format!("static {ty} {}();", self.helper_of("any", own)));
            self.put(&format!("static void {}({ty} held);", self.helper_of("release", own)));
        }
        for &own in &families {
            self.generator(own, &members, &changers);
            self.releaser(own, &members);
        }
        let call = self.open_function("static void ", &format!("client_calls{}", self.suffix), &initializers);
        self.initialize(&initializers);
        self.put(&format!("{}({}());", self.helper_of("release", family), self.helper_of("any", family)));
        self.close_with_entry(entry, &call);
    }

    fn generator(&mut self, family: usize, members: &[usize], changers: &[usize]) {
        let mut steps = changers.iter().map(|&changer| (changer, Part::None)).collect_vec();
        for &function in members {
            let own = &self.api.functions[function];
            steps
                .extend(own.made.iter().filter(|made| made.family == family).map(|_| (function, Part::Made)));
            let first = own.handles().next().map(|handle| handle.0);
            let matters = |&(position, handle): &(usize, &crate::model::Handle)| {
                handle.family == family
                    && (Some(position) == first || own.changes_handles && !handle.is_constant)
            };
            steps.extend(own.handles().filter(matters).map(|handle| (function, Part::Argument(handle.0))));
        }
        let (ty, name) = (self.api.families[family].ty.clone(), self.helper_of("any", family));
        let call = self.open_function(
            &format!("static {ty} "),
            &format!("{name}_steps"),
            &[members, changers].concat(),
        );
        self.put(&format!("{ty} held = NULL;"));
        self.any_steps(&steps);
        self.put("return held;");
        self.put("}");
        self.put(&format!("static {ty} {name}() {{ return {call}; }}"));
    }

    fn releaser(&mut self, family: usize, members: &[usize]) {
        let own = &self.api.families[family];
        self.put(&format!("static void {}({} held) {{", self.helper_of("release", family), own.ty));
        let destructor = members.iter().copied().find_map(|function| {
            let own = &self.api.functions[function];
            let (position, handle) = own.handles().exactly_one().ok()?;
            let is_plain = self.rules.conditions_of(&own.name).is_empty();
            (handle.family == family && handle.fate == Fate::Destroyed && is_plain)
                .then_some((function, position))
        });
        match destructor {
            Some((function, position)) => self.step_in_loop(function, Part::Argument(position)),
            None if own.is_in_place => self.put("free((void *)held);"),
            // With no way to destroy one, a client keeps it.
            None => self.put("*(const void **)__cinch_create(sizeof held, \"a handle\") = held;"),
        }
        self.put("}");
    }

    fn step_in_loop(&mut self, function: usize, part: Part) {
        let own = &self.api.functions[function];
        let home = |position: usize| {
            if part == Part::Argument(position) { "held".to_owned() } else { format!("other{position}") }
        };
        self.put(if part == Part::Made { "if (!held) {" } else { "{" });
        let (mut conditions, mut releases) = (vec!["1".to_owned()], Vec::new());
        for (position, handle) in own.handles() {
            let (slot, home) = (&own.slots[position], home(position));
            if home != "held" {
                let (any, release) =
                    (self.helper_of("any", handle.family), self.helper_of("release", handle.family));
                self.put(&format!("{} {home} = {any}();", self.api.families[handle.family].ty));
                releases.push(format!("{release}({home});"));
            }
            let same = handle
                .may_equal
                .iter()
                .map(|other| format!("cinch_any_bool() ? (void *){other} : "))
                .join("");
            self.put(&format!("{} = {same}{home};", slot.declaration));
            conditions.extend((slot.nullness == Nullness::Never).then(|| slot.name.clone()));
        }
        self.put(&format!("if ({}) {{", conditions.join(" && ")));
        let storage = own.made.as_ref().and_then(|made| made.storage);
        let mut blocks = self.set_up(function, IN_LOOP, storage);
        self.call(function, IN_LOOP);
        for (position, handle) in own.handles() {
            let home = home(position);
            match handle.fate {
                Fate::Destroyed if self.api.families[handle.family].is_in_place => {
                    self.put(&format!("free((void *){home}), {home} = NULL;"))
                }
                Fate::Destroyed => self.put(&format!("{home} = NULL;")),
                Fate::Replaced => self.put(&format!("if (result) {home} = (void *)result;")),
                Fate::Used | Fate::PerhapsEnded | Fate::Shared => {}
            }
        }
        let is_replaced = own.handles().any(|handle| handle.1.fate == Fate::Replaced);
        match &own.made {
            Some(made) if made.is_owned => {
                let value = format!("(void *){}", made.value);
                let keep = match part {
                    Part::Made => format!("held = {value}"),
                    // It changes the globals, and its family is not this goal's.
                    Part::None => format!("*(void **)__cinch_create(sizeof(void *), \"a handle\") = {value}"),
                    Part::Argument(_) => format!("{}({value})", self.helper_of("release", made.family)),
                };
                let taken = storage.iter().map(|storage| format!(", block{storage} = NULL")).join("");
                let succeeds = if made.value == "result" { "result" } else { own.success.perhaps };
                self.put(&format!(
                    "if ({}) {keep}{taken};",
                    if own.result.is_some() { succeeds } else { "1" }
                ));
            }
            _ if own.result.as_ref().is_some_and(|result| result.kind == Returned::Block) && !is_replaced => {
                self.put("free((void *)result);")
            }
            _ if own.stage == Stage::First && own.result.is_some() => {
                self.put(&format!("if (!({})) exit(0);", own.success.perhaps))
            }
            _ => {}
        }
        self.put("}");
        blocks.extend(storage.map(|storage| format!("free(block{storage});")));
        blocks.iter().for_each(|release| self.put(release));
        self.put("}");
        releases.iter().for_each(|release| self.put(release));
        self.put("}");
    }
}
