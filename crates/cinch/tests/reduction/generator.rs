//! Small programs with threads. Each thread folds what it sees into a number, and `main` asserts on them all.

use fastrand::Rng;

const PRELUDE: &str = "\
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
_Bool __VERIFIER_nondet_bool(void);
unsigned cells[2], input;
_Atomic unsigned counter, flag;
unsigned *_Atomic mailbox;
pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
sem_t units;
#define SEE(value) (seen = 5 * seen + 1 + (value))
";
/// Outcomes are told apart modulo this prime.
const OUTCOMES: u32 = 13;

pub struct Program {
    pub text: String,
    /// It has no loop, so a search that matches no states ends too.
    pub always_ends: bool,
}

/// What the threads of one program do. Few topics at once make their operations meet.
#[derive(Clone, Copy)]
pub enum Topic {
    Cells,
    Atomics,
    Locks,
    Conditions,
    Semaphores,
    Blocks,
    Starts,
}

pub struct Generator {
    random: Rng,
    topics: [Topic; 2],
    /// How many operations in ten forget a lock, a signal or a `free`.
    sloppiness: u32,
    /// The threads' functions so far, each before its user.
    functions: Vec<String>,
    starts_left: u32,
    has_loop: bool,
}

impl Generator {
    /// Half of the programs are about `focus`, among other things.
    pub fn program(seed: u64, focus: Topic) -> Program {
        use Topic::{Atomics, Blocks, Cells, Conditions, Locks, Semaphores, Starts};
        let mut random = Rng::with_seed(seed);
        let all = [Cells, Atomics, Locks, Conditions, Semaphores, Blocks, Starts];
        let [first, second] = [(); 2].map(|()| all[random.usize(..all.len())]);
        let topics = [if seed.is_multiple_of(2) { focus } else { first }, second];
        let sloppiness = [0, 1, 5][random.usize(..3)];
        let mut generator =
            Self { random, topics, sloppiness, functions: Vec::new(), starts_left: 2, has_loop: false };
        let main = generator.main();
        let text = format!("{PRELUDE}{}{main}", generator.functions.concat());
        Program { text, always_ends: !generator.has_loop }
    }

    fn main(&mut self) -> String {
        let mut text =
            "int main(void) {\nunsigned seen = 0;\npthread_t first, second;\nvoid *result;\n".to_owned();
        text += &format!("sem_init(&units, 0, {});\n", self.random.u32(..2));
        if self.random.bool() {
            text += "input = __VERIFIER_nondet_bool();\n";
        }
        let [start_first, start_second] = ["first", "second"]
            .map(|handle| format!("pthread_create(&{handle}, 0, {}, 0);\n", self.thread(2)));
        let [join_first, join_second] = ["first", "second"]
            .map(|handle| format!("pthread_join({handle}, &result);\nSEE((size_t)result);\n"));
        let own = self.operations(1);
        // After a join, the next thread has the same handle.
        let steps = match self.random.u32(..4) {
            0 => [start_first, own, join_first, start_second, join_second],
            1 => [start_first, start_second, join_second, own, join_first],
            _ => [start_first, start_second, own, join_first, join_second],
        };
        text += &steps.concat();
        text += &self.guarded("outer", "SEE(cells[0]);\nSEE(cells[1]);\n");
        text += "SEE(counter);\nfree(__c11_atomic_exchange(&mailbox, 0, __ATOMIC_SEQ_CST));\n";
        // With a line for each outcome, the violations list all that can come out.
        let forbidden =
            if self.random.bool() { (0..OUTCOMES).collect() } else { vec![self.random.u32(..OUTCOMES)] };
        for outcome in forbidden {
            text += &format!("assert(seen % {OUTCOMES} != {outcome});\n");
        }
        text + "return 0;\n}\n"
    }

    /// Defines a thread's function, and gives its name.
    fn thread(&mut self, most_operations: u32) -> String {
        let count = self.random.u32(1..=most_operations);
        let (body, name) = (self.operations(count), format!("thread{}", self.functions.len()));
        self.functions.push(format!(
            "void *{name}(void *given) {{\nunsigned seen = 0;\nif (given) SEE(++*(unsigned *)given);\n\
             {body}return (void *)(size_t)seen;\n}}\n"
        ));
        name
    }

    fn operations(&mut self, count: u32) -> String {
        (0..count).map(|_| self.operation()).collect()
    }

    fn operation(&mut self) -> String {
        let operation = match self.topics[self.random.usize(..2)] {
            Topic::Cells => self.use_of_cells(),
            Topic::Atomics => self.atomic(),
            Topic::Locks => self.locking(),
            Topic::Conditions => self.signalling(),
            Topic::Semaphores => self.counting(),
            Topic::Blocks => self.passing(),
            Topic::Starts => self.starting(),
        };
        match self.random.u32(..8) {
            0 => format!("if (input) {{\n{operation}}}\n"),
            1 => format!("if (seen % 2 == 0) {{\n{operation}}}\n"),
            _ => operation,
        }
    }

    fn slips(&mut self) -> bool {
        self.random.u32(..10) < self.sloppiness
    }

    fn guarded(&mut self, mutex: &str, body: &str) -> String {
        if self.slips() {
            return body.to_owned();
        }
        format!("pthread_mutex_lock(&{mutex});\n{body}pthread_mutex_unlock(&{mutex});\n")
    }

    fn access(&mut self) -> String {
        let cell = ["cells[0]", "cells[0]", "cells[1]", "cells[input]"][self.random.usize(..4)];
        let value = self.random.u32(1..4);
        match self.random.u32(..7) {
            0 | 1 => format!("SEE({cell});\n"),
            2 => format!("{cell} = {value};\n"),
            3 => format!("{cell} += {value};\n"),
            4 => format!("{cell} = {value};\n{cell} = 0;\n"),
            5 => format!("memset(cells, {value}, sizeof cells);\n"),
            _ => "SEE(strnlen((char *)cells, 2));\n".to_owned(),
        }
    }

    fn use_of_cells(&mut self) -> String {
        let access = self.access();
        self.guarded("outer", &access)
    }

    fn atomic(&mut self) -> String {
        let value = self.random.u32(1..4);
        match self.random.u32(..7) {
            0 => "SEE(counter);\n".to_owned(),
            1 => format!("counter = {value};\n"),
            2 => format!("SEE(__c11_atomic_fetch_add(&counter, {value}, __ATOMIC_SEQ_CST));\n"),
            3 => format!(
                "SEE(__c11_atomic_compare_exchange_strong(&counter, &(unsigned){{0}}, {value}, \
                 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));\n"
            ),
            4 | 5 => format!("{}flag = 1;\n", self.use_of_cells()),
            _ => {
                self.has_loop = true;
                format!("while (!flag) {{}}\n{}", self.use_of_cells())
            }
        }
    }

    fn locking(&mut self) -> String {
        let access = self.access();
        match self.random.u32(..6) {
            0 | 1 => format!(
                "if (pthread_mutex_trylock(&outer)) SEE(7);\nelse {{\n{access}pthread_mutex_unlock(&outer);\n}}\n"
            ),
            2 => {
                let [first, second] = if self.slips() { ["inner", "outer"] } else { ["outer", "inner"] };
                let nested = self.guarded(second, &access);
                self.guarded(first, &nested)
            }
            3 => format!(
                "pthread_mutex_lock(&outer);\npthread_mutex_lock(&inner);\n{access}\
                 pthread_mutex_unlock(&outer);\nSEE(counter++);\npthread_mutex_unlock(&inner);\n"
            ),
            _ => {
                let how = if self.random.bool() { "rdlock" } else { "wrlock" };
                format!(
                    "pthread_rwlock_{how}(&table);\nSEE(counter++);\ncounter--;\npthread_rwlock_unlock(&table);\n"
                )
            }
        }
    }

    fn signalling(&mut self) -> String {
        if self.random.u32(..3) == 0 {
            let test = if self.random.bool() { "while" } else { "if" };
            self.has_loop |= test == "while";
            return format!(
                "pthread_mutex_lock(&outer);\n{test} (!cells[1]) pthread_cond_wait(&changed, &outer);\n\
                 SEE(cells[1]);\npthread_mutex_unlock(&outer);\n"
            );
        }
        let how = if self.random.bool() { "signal" } else { "broadcast" };
        let signal = if self.slips() { String::new() } else { format!("pthread_cond_{how}(&changed);\n") };
        if self.random.bool() {
            self.guarded("outer", &format!("cells[1]++;\n{signal}"))
        } else {
            self.guarded("outer", "cells[1]++;\n") + &signal
        }
    }

    fn counting(&mut self) -> String {
        match self.random.u32(..5) {
            0 | 1 => format!("{}sem_post(&units);\n", self.use_of_cells()),
            2 => format!("sem_wait(&units);\n{}", self.use_of_cells()),
            3 => format!("sem_wait(&units);\n{}sem_post(&units);\n", self.access()),
            _ => "SEE(sem_trywait(&units));\n".to_owned(),
        }
    }

    fn passing(&mut self) -> String {
        let (value, is_giving) = (self.random.u32(1..4), self.random.bool());
        let given = if is_giving { format!("malloc(4);\n*block = {value};\n") } else { "0;\n".to_owned() };
        let taken =
            if self.slips() { "mailbox" } else { "__c11_atomic_exchange(&mailbox, block, __ATOMIC_SEQ_CST)" };
        let release = if self.slips() { "" } else { "free(block);\n" };
        format!("{{\nunsigned *block = {given}block = {taken};\nif (block) SEE(++*block);\n{release}}}\n")
    }

    fn starting(&mut self) -> String {
        if self.starts_left == 0 || self.random.u32(..3) == 0 {
            return self.use_of_cells();
        }
        self.starts_left -= 1;
        let child = self.thread(1);
        let start = |given| format!("pthread_t child;\npthread_create(&child, 0, {child}, {given});\n");
        let steps = match self.random.u32(..3) {
            0 => start("0") + "pthread_detach(child);\n",
            1 => start("0") + &self.use_of_cells() + "pthread_join(child, 0);\n",
            _ => {
                let early = if self.slips() { "SEE(lent);\n" } else { "" };
                format!("unsigned lent = 1;\n{}{early}pthread_join(child, 0);\nSEE(lent);\n", start("&lent"))
            }
        };
        format!("{{\n{steps}}}\n")
    }
}
