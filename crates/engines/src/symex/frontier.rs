//! The paths that wait, and the choice of the next.
//!
//! No one order suits all programs, so several share the work equally. Breadth first is among them, which
//! makes the search fair: every path gets its time slice after finitely many others.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use cinch_state::Point;
use rustc_hash::FxHashMap;

use super::Pending;

/// Beyond the memory of this many small paths, depth first gets ever more of the work, since it adds few.
const COMFORTABLE_SIZE: usize = 50_000;
/// So many values in its running frame double the memory of a path.
const VALUES_PER_PATH: usize = 48;
/// What taking a time slice costs, so that an order whose time slices are trivial cannot keep the others waiting.
const TIME_SLICE_WORK: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The path with the fewest decisions behind it: finds shallow bugs, and the simplest input.
    Breadth,
    /// A path at the branch that was taken least: reaches new code.
    Coverage,
    /// The newest path: finishes a finite program in little memory.
    Depth,
    /// Any path, followed far with random decisions: finds bugs behind long loops.
    RandomWalk,
    /// A query that the solver gave up on, with more effort.
    Retry,
    /// A path with the shortest input: completes the search for one length after the other.
    Shortest,
}

const ORDERS: [Order; 6] =
    [Order::Breadth, Order::Coverage, Order::Depth, Order::RandomWalk, Order::Retry, Order::Shortest];

/// A path's place in the table, and the number that tells it from later occupants. Numbers only grow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    number: u64,
    index: u32,
}

/// One side of one branch.
#[derive(Default)]
struct Arm {
    taken: u64,
    waiting: Vec<Ticket>,
}

/// Each order has its own queue of tickets, and skips those that another has used.
pub struct Frontier {
    table: Vec<Option<(u64, Pending)>>,
    free: Vec<u32>,
    /// In the running frames of all the paths.
    values: usize,
    issued: u64,
    /// Tickets issued since the queues were last cleared of used ones.
    issued_since_cleaning: usize,
    by_depth: BinaryHeap<Reverse<(u32, Ticket)>>,
    /// Its back holds what depth first left, so that the other orders do not lead it astray.
    by_age: VecDeque<Ticket>,
    running: Order,
    unordered: Vec<Ticket>,
    by_effort: BinaryHeap<Reverse<(u32, Ticket)>>,
    /// Those that have an input of arbitrary length. Of equals the newest is first, which keeps their number small.
    by_length: BinaryHeap<(Reverse<u64>, Ticket)>,
    arms: FxHashMap<(Point, bool), Arm>,
    /// The arms with waiting paths, by how often they were taken when last looked at.
    by_rarity: BinaryHeap<Reverse<(u64, (Point, bool))>>,
    spent: [u64; ORDERS.len()],
    random: fastrand::Rng,
    /// How likely the current random walk is to go where a condition holds.
    bias: f32,
}

impl Frontier {
    pub fn new(seed: u64) -> Self {
        Self {
            table: Vec::new(),
            free: Vec::new(),
            values: 0,
            issued: 0,
            issued_since_cleaning: 0,
            by_depth: BinaryHeap::new(),
            by_age: VecDeque::new(),
            running: Order::Depth,
            unordered: Vec::new(),
            by_effort: BinaryHeap::new(),
            by_length: BinaryHeap::new(),
            arms: FxHashMap::default(),
            by_rarity: BinaryHeap::new(),
            spent: [0; _],
            random: fastrand::Rng::with_seed(seed),
            bias: 0.5,
        }
    }

    pub fn len(&self) -> usize {
        self.table.len() - self.free.len()
    }

    /// How many times over the paths fill the memory that is comfortable.
    pub fn crowding(&self) -> u64 {
        ((self.len() + self.values / VALUES_PER_PATH) / COMFORTABLE_SIZE) as u64
    }

    pub fn push(&mut self, pending: Pending) {
        self.values += pending.state.frame_size();
        let index = self.free.pop().unwrap_or_else(|| {
            self.table.push(None);
            self.table.len() as u32 - 1
        });
        self.issued += 1;
        let ticket = Ticket { number: self.issued, index };
        if pending.effort.0 > 0 {
            self.by_effort.push(Reverse((pending.effort.0, ticket)));
        } else {
            self.by_depth.push(Reverse((pending.depth, ticket)));
            if self.running == Order::Depth {
                self.by_age.push_back(ticket)
            } else {
                self.by_age.push_front(ticket)
            }
            self.unordered.push(ticket);
            if pending.state.input_lengths().next().is_some() {
                self.by_length.push((Reverse(pending.least_length), ticket));
            }
            let key = (pending.state.point(), pending.side);
            let arm = self.arms.entry(key).or_default();
            if arm.waiting.is_empty() {
                self.by_rarity.push(Reverse((arm.taken, key)));
            }
            arm.waiting.push(ticket);
        }
        self.table[index as usize] = Some((ticket.number, pending));
        self.issued_since_cleaning += 1;
        if self.issued_since_cleaning > 4 * (self.len() + self.arms.len()) + 1024 {
            self.drop_used_tickets();
        }
    }

    fn drop_used_tickets(&mut self) {
        let is_valid = |ticket: &Ticket| matches!(self.table[ticket.index as usize], Some((number, _)) if number == ticket.number);
        self.by_depth.retain(|entry| is_valid(&entry.0.1));
        self.by_length.retain(|entry| is_valid(&entry.1));
        self.by_age.retain(is_valid);
        self.unordered.retain(is_valid);
        self.arms.values_mut().for_each(|arm| arm.waiting.retain(is_valid));
        self.by_rarity.retain(|entry| !self.arms[&entry.0.1].waiting.is_empty());
        self.issued_since_cleaning = 0;
    }

    /// The next path of the order that has had the least work. Absent only if no path waits.
    pub fn pop(&mut self, is_short_of_memory: bool) -> Option<(Order, Pending)> {
        let mut orders = ORDERS;
        orders
            .sort_by_key(|&order| (is_short_of_memory && order != Order::Depth, self.spent[order as usize]));
        let (position, pending) =
            (0..orders.len()).find_map(|position| Some((position, self.next_in(orders[position])?)))?;
        // An order with nothing to do earns no credit.
        let chosen = orders[position];
        for &idle in &orders[..position] {
            self.spent[idle as usize] = self.spent[idle as usize].max(self.spent[chosen as usize]);
        }
        self.note_taken(pending.state.point(), pending.side);
        self.running = chosen;
        Some((chosen, pending))
    }

    /// The path with the fewest decisions, which is likely to have the most behind it. Never the last one.
    pub fn take_spare(&mut self) -> Option<Pending> {
        if self.len() < 2 { None } else { self.next_in(Order::Breadth) }
    }

    fn next_in(&mut self, order: Order) -> Option<Pending> {
        loop {
            let ticket = match order {
                Order::Breadth => self.by_depth.pop()?.0.1,
                Order::Coverage => self.rarest()?,
                Order::Depth => self.by_age.pop_back()?,
                Order::RandomWalk if self.unordered.is_empty() => return None,
                Order::RandomWalk => self.unordered.swap_remove(self.random.usize(..self.unordered.len())),
                Order::Retry => self.by_effort.pop()?.0.1,
                Order::Shortest => self.by_length.pop()?.1,
            };
            if let Some((_, pending)) =
                self.table[ticket.index as usize].take_if(|entry| entry.0 == ticket.number)
            {
                self.free.push(ticket.index);
                self.values -= pending.state.frame_size();
                return Some(pending);
            }
        }
    }

    fn rarest(&mut self) -> Option<Ticket> {
        loop {
            let Reverse((taken, key)) = self.by_rarity.pop()?;
            let arm = self.arms.get_mut(&key).expect("a queued arm is in the table");
            let ticket = if arm.taken == taken { arm.waiting.pop() } else { None };
            if !arm.waiting.is_empty() {
                self.by_rarity.push(Reverse((arm.taken, key)));
            }
            if ticket.is_some() {
                return ticket;
            }
        }
    }

    pub fn is_new(&self, point: Point, side: bool) -> bool {
        !self.arms.contains_key(&(point, side))
    }

    pub fn note_taken(&mut self, point: Point, side: bool) {
        self.arms.entry((point, side)).or_default().taken += 1;
    }

    /// For how many quanta a path runs on through its forks. With none, it gives way at the first.
    pub fn time_slice_length(&mut self, order: Order) -> u64 {
        match order {
            Order::Breadth | Order::Coverage | Order::Retry | Order::Shortest => 0,
            Order::Depth => 1,
            Order::RandomWalk => {
                self.bias = [0.5, 0.5, 0.8, 0.97, 0.2][self.random.usize(..5)];
                1 << self.random.u32(..).trailing_zeros().min(8)
            }
        }
    }

    /// The side of a fork at `point` with which the running path goes on.
    pub fn preferred_side(&mut self, order: Order, point: Point) -> bool {
        let taken = |side| self.arms.get(&(point, side)).map_or(0, |arm| arm.taken);
        match order {
            Order::RandomWalk => self.random.f32() < self.bias,
            // The false side is the one that leaves a loop, so paths end and the frontier stays small.
            Order::Depth | Order::Shortest => false,
            Order::Breadth | Order::Coverage | Order::Retry => taken(true) <= taken(false),
        }
    }

    pub fn charge(&mut self, order: Order, work: u64) {
        let share = if order == Order::Depth { 1 + self.crowding().pow(2) } else { 1 };
        self.spent[order as usize] += (work + TIME_SLICE_WORK).div_ceil(share);
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Pending> {
        self.table.iter().flatten().map(|entry| &entry.1)
    }
}
