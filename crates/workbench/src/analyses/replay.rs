//! Explaining a mismatch, with the `exec` command that shows it again.

use std::collections::BTreeMap;
use std::fmt::Write;

use isa::data_address::{SPH, SPL};
use serde::Serialize;

use crate::harness::{Bench, Case, Failure, Kind, Passes, Role, Start};

/// A case that gave a wrong answer or faulted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its number, from 1.
    pub case: u64,
    /// What went wrong, with the key and the input.
    pub error: String,
    /// The `exec` command that runs the failing call, quoted for the host's shell.
    pub replay: Option<String>,
}

pub(super) fn mismatch(bench: &Bench, number: u64, case: &Case, known: &[Case]) -> Mismatch {
    let (starts, Err(failure)) = bench.script(Passes::Two).starts(case) else {
        let error = "the two engines disagree on it, which is a fault in present-bench".into();
        return Mismatch { case: number, error, replay: None };
    };
    let is_fault = matches!(failure, Failure::Fault(_));
    // A wrong answer is most likely the routine's own, and not of what runs around it.
    let blamed = starts.iter().rfind(|it| is_fault || it.call.phase == it.call.routine);
    let mut error = bench.describe(failure, case, known).to_string();
    if let (true, Kind::Block, Some(start)) = (is_fault, bench.variant.kind(), blamed) {
        _ = write!(error, "\n  key      {}", hex::encode(&case.key));
        _ = write!(error, "\n  input    {}", hex::encode(case.input(start.call.routine)));
    }
    Mismatch { case: number, error, replay: blamed.and_then(|start| command(bench, start)) }
}

/// There is none for a bundled program, or for a context in flash.
fn command(bench: &Bench, Start { call, machine, .. }: &Start<'_>) -> Option<String> {
    let (variant, loaded) = (&bench.variant, &bench.loaded);
    let mut places = bench.plan.calls().flat_map(|call| &call.operands);
    if !variant.files.is_disk() || places.any(|it| it.flash.is_some()) {
        return None;
    }
    // `exec` takes no compiler flags, and so would build another program.
    if loaded.compiler.is_some() && variant.toolchain != Default::default() {
        return None;
    }
    let mut words: Vec<String> = vec!["present-bench".into(), "exec".into()];
    words.extend(variant.build_paths().iter().map(|path| path.display().to_string()));
    let mut flag = |name: &str, value: String| words.extend([name.to_owned(), value]);
    flag("--device", loaded.device().name.into());
    for (name, value) in variant.defines() {
        match value {
            Some(value) => flag("-D", format!("{name}={value}")),
            None => flag("-U", name.into()),
        }
    }
    variant.include.iter().for_each(|folder| flag("-I", folder.display().to_string()));
    flag("--entry", call.entry.to_string());
    call.limits.until.iter().for_each(|at| flag("--until", at.to_string()));
    call.limits.through.iter().for_each(|at| flag("--through", at.to_string()));
    if let Some((entry, seed)) = loaded.program.random_routine().zip(machine.randomness().seed()) {
        flag("--random", entry.to_string());
        flag("--seed", format!("{seed:#x}"));
        flag("--skip", machine.randomness().drawn().to_string());
    }

    let (fresh, device) = (bench.machine(&[]), loaded.device());
    let below_return_address = 0..=call.sp - u16::from(device.return_address_bytes());
    let stack_arguments = call.sp + 1..=device.sram_end;
    let map = device.memory_map();
    let sp_cells = [SPL, SPH].map(|half| map.core_register(half));
    if !stack_arguments.is_empty() {
        let sp = hex::encode(call.sp.to_le_bytes());
        flag("--set", format!("{}={sp}", location(sp_cells[0])));
    }
    let inputs = call.operands.iter().filter(|it| !matches!(it.role, Role::Output(_)));
    let is_set = |cell: &u16| {
        machine.cell(*cell) != fresh.cell(*cell)
            || inputs.clone().any(|placed| placed.cells.contains(cell))
    };
    let set = below_return_address.filter(|cell| !sp_cells.contains(cell)).filter(is_set);
    let set: Vec<u16> = set.chain(stack_arguments).collect();
    for run in set.chunk_by(|a, b| a + 1 == *b) {
        let bytes: Vec<u8> = run.iter().filter_map(|&cell| machine.cell(cell).ok()).collect();
        flag("--set", format!("{}={}", location(run[0]), hex::encode(bytes)));
    }
    let routine = bench.plan.calls().filter(|other| other.routine == call.routine);
    let so_far = routine.filter(|other| other.index <= call.index).flat_map(|it| it.results());
    let mut output = Vec::from_iter(BTreeMap::from_iter(so_far).into_values()).concat();
    output.sort_unstable();
    for run in output.chunk_by(|a, b| a + 1 == *b) {
        flag("--get", format!("{}:{}", location(run[0]), run.len()));
    }
    Some(words.iter().map(|word| image::text::shell_word(word)).collect::<Vec<_>>().join(" "))
}

fn location(cell: u16) -> String {
    if cell < 32 { format!("r{cell}") } else { format!("{cell:#06x}") }
}
