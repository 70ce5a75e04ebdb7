//! The instructions, tables and variables that routines can reach.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use image::{Content, Space};
use isa::{ByteAddress, Flow, Instruction, Opcode, Operand, WordAddress};

use super::idioms::{self, Constant, Purpose};
use super::objects::Objects;
use super::{ROUTINES, Usage, Users, user};
use crate::bench::Bench;

/// The users of each byte, by address: those that runs showed, and those that the code names.
pub(super) struct Reach {
    pub code: Vec<Users>,
    pub tables: Vec<Users>,
    /// Of SRAM. A variable's users are those of any of its bytes.
    pub variables: Vec<Users>,
    /// The edges of jump tables, which have no labels.
    pub edges: BTreeSet<u32>,
}

impl Reach {
    /// What the measured routines reach.
    pub fn of(bench: &Bench, usage: &Usage, objects: &Objects) -> Self {
        let mut reach = Self {
            code: vec![0; usage.executed.len()],
            tables: usage.flash_read.clone(),
            variables: usage.addressed.clone(),
            edges: BTreeSet::new(),
        };
        for phase in bench.plan.calls().map(|call| call.phase).collect::<BTreeSet<_>>() {
            let mut walk = Walk::new(bench, usage, objects, &mut reach, user(phase));
            let calls = || bench.plan.calls().filter(|call| call.phase == phase);
            walk.ends_before.extend(calls().filter_map(|call| call.limits.until));
            walk.ends_after.extend(calls().filter_map(|call| call.limits.through));
            walk.add_what_runs_touched();
            walk.from(calls().map(|call| call.entry));
        }
        reach
    }
}

/// Follows code for one user. Both sides of every branch count, taken or not.
pub(super) struct Walk<'a> {
    pub ends_before: Vec<ByteAddress>,
    ends_after: Vec<ByteAddress>,
    bench: &'a Bench,
    usage: &'a Usage,
    objects: &'a Objects,
    reach: &'a mut Reach,
    own: Users,
    pending: Vec<WordAddress>,
    seen: Vec<bool>,
    opened: HashSet<(bool, u32)>,
    switches: HashSet<u32>,
    /// Functions whose addresses it holds. They count once it can call through a pointer.
    pointed_to: Vec<WordAddress>,
    calls_by_pointer: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        bench: &'a Bench,
        usage: &'a Usage,
        objects: &'a Objects,
        reach: &'a mut Reach,
        own: Users,
    ) -> Self {
        Self {
            ends_before: Vec::new(),
            ends_after: Vec::new(),
            seen: vec![false; reach.code.len() / 2],
            pending: Vec::new(),
            opened: HashSet::new(),
            switches: HashSet::new(),
            pointed_to: Vec::new(),
            calls_by_pointer: false,
            bench,
            usage,
            objects,
            reach,
            own,
        }
    }

    pub fn from(mut self, entries: impl IntoIterator<Item = ByteAddress>) {
        self.pending.extend(entries.into_iter().map(ByteAddress::word));
        while let Some(word) =
            self.pending.pop().or_else(|| self.pointed_to.pop_if(|_| self.calls_by_pointer))
        {
            self.visit(word);
        }
    }

    fn add_what_runs_touched(&mut self) {
        let (usage, own) = (self.usage, self.own);
        let touched = |users: &'a [Users]| {
            users.iter().zip(0..).filter(move |(users, _)| *users & own != 0).map(|(_, at)| at)
        };
        self.pending.extend(touched(&usage.executed).map(|at| ByteAddress(at).word()));
        touched(&usage.flash_read).for_each(|at| self.add_object(Space::Flash, at));
        touched(&usage.addressed).for_each(|at| self.add_object(Space::Data, at));
        self.calls_by_pointer = (usage.computed_targets.iter())
            .any(|&(users, target)| users == own && self.is_function(target.word().0));
    }

    fn was_run(&self, address: ByteAddress) -> bool {
        self.usage.executed[address.index()] & self.own != 0
    }

    fn visit(&mut self, word: WordAddress) {
        let loaded = &self.bench.loaded;
        let (program, device, address) = (&loaded.program, loaded.device(), word.byte());
        let Some(seen) = self.seen.get_mut(word.index()) else { return };
        let is_data = loaded.image.span_at(address).is_some_and(|span| match span.content {
            Content::Padding => !loaded.image.is_inferred,
            content => content != Content::Code,
        });
        if std::mem::replace(seen, true)
            || (is_data || self.ends_before.contains(&address)) && !self.was_run(address)
        {
            return;
        }
        // The generator is the firmware's, so its bytes are no more counted than its cycles.
        let is_generator = program.random_routine() == Some(address);
        let Some(instruction) = program.instruction(address).filter(|_| !is_generator) else {
            return;
        };
        for offset in 0..instruction.words() {
            let start = device.step(word, offset.into()).byte().index();
            self.reach.code[start] |= self.own;
            self.reach.code[start + 1] |= self.own;
        }
        self.add_what_it_names(address, instruction);
        if self.ends_after.contains(&address) {
            return;
        }
        let next = device.step(word, instruction.words().into());
        match instruction.flow(word, device) {
            Flow::Return | Flow::IndirectJump => {}
            Flow::Jump(target) => self.pending.push(target),
            Flow::Call(target) if self.never_returns(address, next.byte()) => {
                self.pending.push(target)
            }
            Flow::Branch(target) | Flow::Call(target) => self.pending.extend([next, target]),
            Flow::Skip => {
                let skipped = program.instruction(next.byte()).map_or(1, |skipped| skipped.words());
                self.pending.extend([next, device.step(next, skipped.into())]);
            }
            flow => {
                self.calls_by_pointer |= flow == Flow::IndirectCall;
                self.pending.push(next);
            }
        }
    }

    /// A call that never came back, or that ends its function, is followed by something else.
    fn never_returns(&self, call: ByteAddress, next: ByteAddress) -> bool {
        let is_last = self.objects.function_around(call).is_some_and(|it| it.end == next.0);
        (self.was_run(call) || is_last) && !self.was_run(next)
    }

    fn add_what_it_names(&mut self, address: ByteAddress, instruction: Instruction) {
        if matches!(instruction.opcode(), Opcode::Lds | Opcode::Sts) {
            for operand in instruction.operands() {
                if let Operand::Number(variable) = operand {
                    self.add_object(Space::Data, variable as u32);
                }
            }
        }
        let Some(constant) = idioms::constant_at(&self.bench.loaded.program, address) else {
            return;
        };
        let Constant { value, is_added, purpose } = constant;
        if let Purpose::Jumps(jump) = purpose
            && self.add_computed_jump([address, jump], constant)
        {
            return;
        }
        let is_variable = self.objects.sram.named.contains(&value);
        let is_table = self.objects.flash.named.contains(&value);
        // Where code ran, what it touched is known, and a number may only look like an address.
        let is_address = purpose != Purpose::Unknown || self.own & ROUTINES == 0;
        if is_address && !self.was_run(address) {
            if is_variable && purpose != Purpose::ReadsFlash {
                self.add_object(Space::Data, value);
            } else if is_table {
                self.add_object(Space::Flash, value);
            }
        }
        if !(is_added || is_variable || is_table) && self.is_function(value) {
            self.pointed_to.push(WordAddress(value));
        }
    }

    /// Follows a `switch`, or the way back from `-mcall-prologues`' helper. False if it is neither.
    fn add_computed_jump(&mut self, places: [ByteAddress; 2], constant: Constant) -> bool {
        let (program, [_, jump]) = (&self.bench.loaded.program, places);
        if !constant.is_added {
            let after = program.instruction(jump).map(|it| jump.0 + 2 * u32::from(it.words()));
            let back = idioms::landing(program, self.objects, constant.value);
            let comes_back = back.is_some_and(|back| Some(back.0) == after);
            self.pending.extend(comes_back.then_some(WordAddress(constant.value)));
            return comes_back;
        }
        if self.switches.contains(&constant.value) {
            return true;
        }
        let Some(switch) = idioms::switch(program, self.objects, places, constant.value) else {
            return false;
        };
        self.switches.insert(constant.value);
        self.pending.extend(&switch.cases);
        if !switch.is_code && !switch.table.is_empty() {
            self.reach.edges.extend([switch.table.start, switch.table.end]);
            mark(&mut self.reach.tables, switch.table, self.own);
        }
        true
    }

    /// Adds the table or static variable that holds `address`, and the functions that it points to.
    fn add_object(&mut self, space: Space, address: u32) {
        let loaded = &self.bench.loaded;
        let (image, in_flash) = (&loaded.image, space == Space::Flash);
        if !in_flash && !super::sram::is_static(image, address) {
            return;
        }
        let partition = if in_flash { &self.objects.flash } else { &self.objects.sram };
        let object = partition.around(address);
        if !self.opened.insert((in_flash, object.start)) {
            return;
        }
        let values = if in_flash {
            mark(&mut self.reach.tables, address..address + 1, self.own);
            Some(object.start).filter(|start| partition.named.contains(start))
        } else {
            mark(&mut self.reach.variables, object.clone(), self.own);
            let data = image.data_initialiser.as_ref().filter(|data| {
                u32::from(data.to.start) <= object.start && object.end <= data.to.end.into()
            });
            data.map(|data| data.from.0 + object.start - u32::from(data.to.start))
        };
        let bytes =
            values.and_then(|at| loaded.program.flash().get(at as usize..)?.get(..object.len()));
        let words = bytes.unwrap_or_default().as_chunks().0.iter();
        let words = words.map(|&word| u32::from(u16::from_le_bytes(word))).filter(|&it| it != 0);
        let (functions, others): (Vec<u32>, Vec<u32>) = words.partition(|&it| self.is_function(it));
        // Two bytes of an S-box can look like a pointer, so there must be more to go by.
        let was_called = |&word: &u32| {
            self.usage.computed_targets.contains(&(self.own, WordAddress(word).byte()))
        };
        if others.is_empty() || self.own & ROUTINES == 0 || functions.iter().any(was_called) {
            self.pointed_to.extend(functions.into_iter().map(WordAddress));
        }
    }

    fn is_function(&self, word: u32) -> bool {
        let target = idioms::landing(&self.bench.loaded.program, self.objects, word);
        word != 0 && target.is_some_and(|target| self.objects.is_function(target))
    }
}

fn mark(users: &mut [Users], range: Range<u32>, own: Users) {
    users.iter_mut().skip(range.start as usize).take(range.len()).for_each(|users| *users |= own);
}
