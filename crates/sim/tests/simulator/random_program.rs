//! Seeded random programs that stay inside memory and reach their `break`.

use fastrand::Rng;
use isa::{Device, Feature, Flow, Instruction, Opcode, Operand, WordAddress};

/// A random instruction that only computes on registers and flags.
fn computation(random: &mut Rng, device: &Device) -> Instruction {
    use Opcode::*;
    let loads = [Ld, Ldd, Lds, Pop, Lpm, Elpm, In];
    let stores = [St, Std, Sts, Push, Out, Sbi, Cbi, Xch, Las, Lac, Lat];
    let with_side_effects = [&loads[..], &stores, &[Spm, Sleep, Break, Wdr]].concat();
    loop {
        // The rarer opcodes crowd into these two corners of the encoding.
        let corners = [random.u16(..), random.u16(0x9400..0x9800), random.u16(..0x0400)];
        let Some(instruction) = Instruction::decode(corners[random.usize(..3)], 0) else {
            continue;
        };
        let has_side_effects = with_side_effects.contains(&instruction.opcode());
        let goes_on = instruction.flow(WordAddress(0), device) == Flow::Next;
        if goes_on && !has_side_effects && instruction.missing_feature(device).is_none() {
            return instruction;
        }
    }
}

/// simavr takes `adiw` and `sbiw` with these constants for two words when it skips them.
fn simavr_can_skip(instruction: Instruction) -> bool {
    let looks_long =
        instruction.operands().any(|operand| matches!(operand, Operand::Number(k) if k & 15 >= 12));
    !(looks_long && matches!(instruction.opcode(), Opcode::Adiw | Opcode::Sbiw))
}

fn registers(device: &Device) -> std::ops::Range<u8> {
    if device.has(Feature::LowRegisters) { 0..32 } else { 16..32 }
}

fn point(pointer: usize, address: &str) -> String {
    format!(
        "ldi r{}, lo8({address}) \n ldi r{}, hi8({address})",
        26 + 2 * pointer,
        27 + 2 * pointer
    )
}

fn memory_access(random: &mut Rng, device: &Device) -> String {
    let address = random.u16(device.sram_start + 1..device.sram_start + 40);
    let (pointer, register) = (random.usize(..3), random.u8(registers(device).start..26));
    let is_full = device.has(Feature::FullCore);
    if let Some(start) = device.mapped_flash.filter(|_| random.u8(..4) == 0) {
        return format!("{} \n ld r{register}, Z+", point(2, &(start + address % 64).to_string()));
    }
    if device.has(Feature::ReadModifyWrite) && random.u8(..4) == 0 {
        let name = random.choice(["xch", "las", "lac", "lat"]).unwrap();
        return format!("{} \n {name} Z, r{register}", point(2, &address.to_string()));
    }
    let name = ["X", "Y", "Z"][pointer];
    let (suffix, operand) = match random.u8(..5) {
        0 => ("", format!("{name}+")),
        1 => ("", format!("-{name}")),
        2 if pointer > 0 && is_full => ("d", format!("{name}+{}", random.u8(..64))),
        3 if !is_full => ("s", address.to_string()),
        3 => ("s", [address, random.u16(..32)][random.usize(..2)].to_string()),
        _ => ("", name.to_owned()),
    };
    let access = if random.bool() {
        format!("ld{suffix} r{register}, {operand}")
    } else {
        format!("st{suffix} {operand}, r{register}")
    };
    format!("{} \n {access}", point(pointer, &address.to_string()))
}

fn piece(random: &mut Rng, device: &Device, depth: u8) -> String {
    let (register, other, bit) =
        (random.u8(registers(device)), random.u8(registers(device)), random.u8(..8));
    let label = format!("at_{:x}", random.u64(..));
    let port = device.general_io.first().filter(|&&port| port < 32);
    let has = |feature| device.has(feature);
    let inner = |random: &mut Rng| {
        (0..2).map(|_| piece(random, device, depth + 1) + "\n").collect::<String>()
    };
    match (random.u8(..24), port) {
        (0..4, _) => memory_access(random, device),
        (4, _) if depth == 0 => format!(
            "{} {bit}, {label} \n {} {label}:",
            ["brbs", "brbc"][random.usize(..2)],
            inner(random)
        ),
        (5, _) if depth < 2 => format!("push r{register} \n {} pop r{other}", inner(random)),
        (6, _) if depth < 2 => {
            let mut calls = vec![
                format!("rcall {label}"),
                format!("{} \n icall", point(2, &format!("pm({label})"))),
            ];
            calls.extend(has(Feature::LongJumps).then(|| format!("call {label}")));
            calls.extend(has(Feature::ExtendedJumps).then(|| calls[1].replace("icall", "eicall")));
            let call = random.choice(calls).unwrap();
            format!(
                "{call} \n rjmp {label}_end \n {label}: {} {} \n {label}_end:",
                inner(random),
                ["ret", "reti"][random.usize(..2)]
            )
        }
        (7, _) => format!("{} \n ijmp \n break \n {label}:", point(2, &format!("pm({label})"))),
        (8, _) if has(Feature::LongJumps) => format!("jmp {label} \n break \n {label}:"),
        (9, _) if has(Feature::LpmRd) => {
            let load = if has(Feature::ExtendedLoads) && random.bool() { "elpm" } else { "lpm" };
            let operands = random.choice([
                String::new(),
                format!("r{register}, Z"),
                format!("r{}, Z+", register % 30),
            ]);
            format!("{} \n {load} {}", point(2, &random.u8(..64).to_string()), operands.unwrap())
        }
        (10..13, _) => {
            let mut skips = vec![
                format!("cpse r{register}, r{other}"),
                format!("sbrc r{register}, {bit}"),
                format!("sbrs r{register}, {bit}"),
            ];
            skips.extend(
                port.iter().flat_map(|port| {
                    [format!("sbic {port}, {bit}"), format!("sbis {port}, {bit}")]
                }),
            );
            let skipped = Some(computation(random, device))
                .filter(|&skipped| simavr_can_skip(skipped) && random.bool());
            let skipped = skipped
                .map_or(format!("lds r{other}, {}", device.sram_start), |skipped| {
                    skipped.to_string()
                });
            format!("{} \n {skipped}", random.choice(skips).unwrap())
        }
        (13, _) => format!("in r{register}, 0x3f \n out 0x3f, r{other}"),
        (14, Some(port)) => format!(
            "out {port}, r{register} \n {} {port}, {bit} \n in r{other}, {port}",
            ["sbi", "cbi"][random.usize(..2)]
        ),
        _ => computation(random, device).to_string(),
    }
}

/// The source of a program that sets every register, then does random things.
pub fn source(random: &mut Rng, device: &Device) -> String {
    let source: String = registers(device)
        .rev()
        .map(|number| format!("ldi r16, {} \n mov r{number}, r16 \n", random.u8(..)))
        .collect();
    source + &pieces(random, device, 200)
}

/// The source of a program that does this many random things, then breaks.
pub fn pieces(random: &mut Rng, device: &Device, count: usize) -> String {
    (0..count).map(|_| piece(random, device, 0) + "\n").collect::<String>() + "break"
}

/// Code as a compiler writes it, which takes X, Y and Z as it finds them, and moves them little.
pub fn pointer_work(random: &mut Rng, device: &Device) -> String {
    let is_full = device.has(Feature::FullCore);
    let piece = |random: &mut Rng| {
        let (register, label) =
            (random.u8(registers(device).start..26), format!("at_{:x}", random.u64(..)));
        let (pointer, by) = (random.usize(..3), random.u8(..8));
        let (name, low) = (["X", "Y", "Z"][pointer], 26 + 2 * pointer);
        let place = match random.u8(..4) {
            0 => format!("{name}+"),
            1 => format!("-{name}"),
            2 if is_full && pointer > 0 => format!("{name}+{by}"),
            _ => name.to_owned(),
        };
        let suffix = if place.ends_with(char::is_numeric) { "d" } else { "" };
        let spares_pointers = |it: &Instruction| {
            !it.operands().any(|it| matches!(it, Operand::Reg(it) if it.number() >= 26))
        };
        let mut computed = |count: u8| {
            let all =
                std::iter::repeat_with(|| computation(random, device)).filter(spares_pointers);
            all.take(count.into()).map(|it| format!("{it} \n")).collect::<String>()
        };
        let (few, one) = (computed(by), computed(1));
        match random.u8(..20) {
            0..3 => format!("ld{suffix} r{register}, {place}"),
            3..6 => format!("st{suffix} {place}, r{register}"),
            6 if is_full => {
                format!("adiw r{low}, {by} \n ld r{register}, {name} \n sbiw r{low}, {by}")
            }
            7 => format!("subi r{low}, {by} \n sbci r{}, 0", low + 1),
            8 if device.has(Feature::Movw) => format!("movw r{low}, r{}", 26 + 2 * random.u8(..3)),
            9 => format!("push r{low} \n push r{0} \n {few} pop r{0} \n pop r{low}", low + 1),
            10 => {
                format!("rcall {label} \n rjmp {label}_end \n {label}: {few} ret \n {label}_end:")
            }
            11 | 12 => format!(
                "brb{} {}, {label} \n {few} {label}:",
                ["s", "c"][random.usize(..2)],
                random.u8(..8)
            ),
            13 => format!("sbrs r{register}, {by} \n {one}"),
            14 => format!("in r{register}, 0x3f \n {few} out 0x3f, r{register}"),
            15 => format!(
                "push r16 \n in r16, 0x3d \n subi r16, {by} \n out 0x3d, r16 \n push r{register}
                in r16, 0x3d \n subi r16, -{} \n out 0x3d, r16 \n pop r16",
                by + 1
            ),
            _ => one,
        }
    };
    (0..30).map(|_| piece(random) + "\n").collect()
}

/// Any word, but with jumps kept short, so that the program loops in place of leaving.
pub fn word(random: &mut Rng) -> u16 {
    let word = [random.u16(..), random.u16(0x9000..0x9c00)][random.usize(..2)];
    let near = random.i16(-12..12) as u16;
    match word >> 10 {
        0x30..0x38 => word & 0xf000 | near & 0x0fff,
        0x3c | 0x3d => word & 0xfc07 | (near & 0x7f) << 3,
        _ if Instruction::decode(word, 0).is_none() && random.u8(..) > 4 => 0x9508,
        _ => word,
    }
}
