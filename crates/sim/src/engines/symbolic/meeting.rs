//! Where the two sides of a branch come together again, as the code shows.

use isa::{Flow, WordAddress};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Limits;
use crate::decode::Decoded;

/// How an instruction changes the depth of calls.
pub(super) fn depth_change(code: &Decoded, pc: WordAddress) -> i32 {
    match code.info(pc).instruction.map(|it| it.flow(pc, code.device)) {
        // `rcall .+0` only makes room on the stack.
        Some(Flow::Call(target)) => (target.0 != pc.0 + 1).into(),
        Some(Flow::IndirectCall) => 1,
        Some(Flow::Return) => -1,
        _ => 0,
    }
}

/// Where an instruction may go on to in its own function. With nowhere, it is a way out.
fn successors(code: &Decoded, limits: &Limits, pc: WordAddress) -> Vec<WordAddress> {
    let is_stop = [limits.until, limits.through].contains(&Some(pc.byte()));
    let info = code.info(pc);
    let Some(instruction) = info.instruction.filter(|_| info.ending.is_none() && !is_stop) else {
        return Vec::new();
    };
    let next = code.device.step(pc, instruction.words().into());
    match instruction.flow(pc, code.device) {
        Flow::Next | Flow::Call(_) | Flow::IndirectCall => vec![next],
        Flow::Branch(_) | Flow::Skip => vec![next, WordAddress(code.ops[pc.index()].address)],
        Flow::Jump(target) => vec![target],
        _ => Vec::new(),
    }
}

/// The first instruction that every way out of the function passes after `branch`: its immediate
/// post-dominator. With none, the sides meet only when it returns.
pub(super) fn meeting_point(
    code: &Decoded,
    limits: &Limits,
    branch: WordAddress,
) -> Option<WordAddress> {
    let after = |pc| successors(code, limits, pc);
    // Most often one side runs straight into the other.
    let &[next, target] = &after(branch)[..] else { return None };
    let straight = |&pc: &WordAddress| Some(after(pc)).filter(|it| it.len() == 1).map(|it| it[0]);
    if std::iter::successors(Some(next), straight).take(64).any(|pc| pc == target) {
        return Some(target);
    }

    let way_out = |avoided: Option<WordAddress>| {
        let (mut came_from, mut seen, mut queue) =
            (FxHashMap::default(), FxHashSet::from_iter([branch]), vec![branch]);
        for index in 0.. {
            let pc = *queue.get(index)?;
            let successors = after(pc);
            if successors.is_empty() {
                return Some(Vec::from_iter(std::iter::successors(Some(pc), |it| {
                    came_from.get(it).copied()
                })));
            }
            for next in successors.into_iter().filter(|&it| Some(it) != avoided && seen.insert(it))
            {
                came_from.insert(next, pc);
                queue.push(next);
            }
        }
        None
    };
    way_out(None)?.into_iter().rev().skip(1).find(|&pc| way_out(Some(pc)).is_none())
}
