//! The glue of a block cipher: its sizes, and a macro for each of its routines.

use std::collections::BTreeSet;
use std::fmt::Write;

use isa::Reg;

use super::emit;
use super::obstacle::Obstacle;
use super::residue::Depth;
use super::route::Route;
use super::router::{Router, Steps};
use crate::footprint::Footprint;
use crate::harness::config::Step;
use crate::harness::{Call, OperandId, Phase, Plan, Variant};

/// A function of the glue for the steps around a direction that count as setup. It takes the context.
#[derive(Clone)]
pub(super) struct Schedule {
    pub direction: Phase,
    pub is_before: bool,
    pub name: String,
    /// Its definition, unless the other direction has the same function.
    pub source: String,
}

pub(super) fn needs_random(variant: &Variant) -> bool {
    variant.shares() > 1 || variant.random.is_some()
}

/// The part of the glue that comes from the config.
///
/// What counts as setup in a direction goes to `schedules`, or without those runs for each group.
pub(super) fn operands(
    variant: &Variant,
    plan: &Plan,
    footprint: &Footprint,
    prefix: &str,
    router: &mut Router<'_>,
    mut schedules: Option<&mut Vec<Schedule>>,
) -> Result<String, Obstacle> {
    let mut text = String::new();
    let steps_of = |phase| {
        Vec::from_iter(variant.steps().zip(plan.calls()).filter(|(_, call)| call.routine == phase))
    };
    let init = router.init(&steps_of(Phase::Setup))?;
    text += &operand_macro("init_key", "INIT", &init, footprint.registers_written(Phase::Setup));
    for direction in plan.direction_phases() {
        let (mut steps, written) = (steps_of(direction), footprint.registers_written(direction));
        if let Some(schedules) = &mut schedules {
            let main = steps.iter().position(|(it, _)| it.phase == direction).unwrap_or(0);
            let works_on_key = steps[main].0.finds_key_scheduled;
            let result = if works_on_key { OperandId::KEY } else { OperandId::CONTEXT };
            for (is_before, around) in [(true, &steps[..main]), (false, &steps[main..])] {
                let own: &Steps<'_> = &Vec::from_iter(around.iter().copied().filter(is_schedule));
                if !own.is_empty() {
                    let route = router.route(direction, own, result)?;
                    let when = if is_before { "before" } else { "after" };
                    let name = format!("{prefix}_{when}_{}", direction.name());
                    let (body, mask, _) = with_saved_mask(&route, written.clone());
                    // A schedule that both directions have counts once, so it keeps one entry.
                    let is_repeat = own.iter().all(|(_, call)| !call.is_counted);
                    let same = schedules.iter().find(|it| is_repeat && it.source.contains(&body));
                    let source = format!(
                        "begin_function {name}\n    save {mask:#x}\n{body}    restore {mask:#x}\n    ret\nend_function {name}\n"
                    );
                    let (name, source) =
                        same.map_or((name, source), |same| (same.name.clone(), String::new()));
                    schedules.push(Schedule { direction, is_before, name, source });
                }
            }
            steps.retain(|it| !is_schedule(it));
        }
        let (name, route) = (direction.name(), router.route(direction, &steps, OperandId::BLOCK)?);
        text += &operand_macro(&format!("{name}_group"), &name.to_uppercase(), &route, written);
    }
    text += "\n.macro wipe_statics\n";
    for (address, bytes) in router.secret_statics()? {
        _ = writeln!(text, "    ldi r26, lo8({address})\n    ldi r27, hi8({address})");
        _ = writeln!(text, "    wipe_bytes {bytes}");
    }
    text += ".endm\n";
    if router.scratch_bytes > 0 {
        let section = format!(".section .bss.{prefix}_scratch,\"aw\",@nobits");
        _ = write!(
            text,
            "\n    {section}\n    .balign {}\nscratch:\n    .space {}\n",
            variant.align, router.scratch_bytes
        );
    }
    let sizes = [
        ("KEY_BYTES", variant.key_bytes()),
        ("BLOCK_BYTES", variant.block_bytes()),
        ("CONTEXT_BYTES", router.context_bytes()),
        ("BLOCKS", variant.blocks()),
        ("SHARES", variant.shares()),
        ("NEEDS_RANDOM", needs_random(variant).into()),
        ("HAS_DECRYPT", variant.decrypts().into()),
    ];
    Ok(sizes.map(|(name, value)| format!("#define {name} {value}\n")).concat() + &text)
}

fn is_schedule((step, _): &(&Step, &Call)) -> bool {
    step.phase == Phase::Setup && !step.places.contains_key(&OperandId::BLOCK)
}

/// The macro that follows `route`, after its SAVED and its DEPTH.
fn operand_macro(name: &str, stem: &str, route: &Route, routine_writes: BTreeSet<Reg>) -> String {
    let (body, mask, depth) = with_saved_mask(route, routine_writes);
    format!(
        "\n#define {stem}_SAVED {mask:#010x}\n#define {stem}_DEPTH {depth}\n.macro {name}\n{body}.endm\n"
    )
}

/// The code of `route`, the registers that it must save, and how deep it leaves state on the stack.
fn with_saved_mask(route: &Route, routine_writes: BTreeSet<Reg>) -> (String, u32, Depth) {
    let (body, mut written, depth) = emit::assembly(route);
    if route.calls.iter().any(|call| !call.is_c) {
        written.extend(routine_writes);
    }
    (body, emit::saved_mask(written.into_iter().map(Reg::number)), depth)
}
