//! Moving values between registers, where some are both a source and a target.

use std::collections::BTreeMap;

/// Instructions that do all the `moves` as if at once. Each is a target, and its source or zero.
pub(super) fn parallel_move(mut moves: BTreeMap<u8, Option<u8>>) -> Vec<String> {
    moves.retain(|to, from| Some(*to) != *from);
    let (mut lines, mut pops) = (Vec::new(), Vec::new());
    while let Some((&first, &source)) = moves.first_key_value() {
        let is_free = |to: u8| !moves.values().any(|&from| from == Some(to));
        match moves.iter().find(|(to, _)| is_free(**to)) {
            Some((&to, &Some(from)))
                if (to | from) % 2 == 0
                    && moves.get(&(to + 1)) == Some(&Some(from + 1))
                    && is_free(to + 1) =>
            {
                lines.push(format!("movw r{to}, r{from}"));
                moves.retain(|own, _| own / 2 != to / 2);
            }
            Some((&to, from)) => {
                lines.push(from.map_or(format!("clr r{to}"), |it| format!("mov r{to}, r{it}")));
                moves.remove(&to);
            }
            // They go round in a circle, so one takes the way through the stack.
            None => {
                lines.push(format!("push r{}", source.unwrap_or(1)));
                pops.push(format!("pop r{first}"));
                moves.remove(&first);
            }
        }
    }
    lines.into_iter().chain(pops.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parallel_move_gives_each_register_what_its_source_had() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut moves = BTreeMap::new();
            for _ in 0..random.usize(1..8) {
                let (to, from) = (random.u8(10..20), random.u8(12..20));
                moves.insert(to, Some(from).filter(|_| random.u8(..8) > 0));
                moves.extend(random.bool().then_some((to + 1, Some(from + 1))));
            }
            let (mut registers, mut stack) = (Vec::from_iter(0..32u8), Vec::new());
            registers[1] = 0;
            for line in parallel_move(moves.clone()) {
                let numbers = line.split(['r', ',']).filter_map(|it| it.parse::<usize>().ok());
                match (line.split(' ').next().unwrap(), &Vec::from_iter(numbers)[..]) {
                    ("mov", &[to, from]) => registers[to] = registers[from],
                    ("movw", &[to, from]) => registers.copy_within(from..from + 2, to),
                    ("clr", &[to]) => registers[to] = 0,
                    ("push", &[from]) => stack.push(registers[from]),
                    ("pop", &[to]) => registers[to] = stack.pop().unwrap(),
                    _ => panic!("{line}"),
                }
            }
            for (number, &value) in (0..).zip(&registers).skip(2) {
                assert_eq!(value, moves.get(&number).map_or(number, |it| it.unwrap_or(0)));
            }
        }
    }
}
