//! Completions and the manual page.

use std::process::Command;

use crate::support::{Folder, ROOT, run_in};

/// The commands that `--help` lists.
fn commands() -> Vec<String> {
    let help = run_in(ROOT, "--help").success();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names =
        lines.take_while(|line| !line.is_empty()).filter_map(|line| line[2..].split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).map(Into::into).collect();
    assert!(names.len() > 10, "{help}");
    names
}

#[test]
fn each_shell_gets_every_command() {
    let commands = commands();
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = run_in(ROOT, &format!("completions {shell}")).success();
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
        assert!(script.contains("tolerance"), "{shell}");
    }
    run_in(ROOT, "completions csh").assert_says(2, "bash");
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_flags_and_values() {
    let folder = Folder::new().with("script", run_in(ROOT, "completions bash").success());
    let complete = r#"
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        function=$(complete -p present-bench | sed 's/.*-F \([^ ]*\).*/\1/')
        $function "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[@]}""#;
    for (typed, offered) in [
        ("ini", "init\n"),
        ("run --tol", "--tolerance\n"),
        ("run --scenario ctr", "ctr-16 ctr-128\n"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", complete]).arg(folder.path("script")).arg("present-bench");
        let output = bash.args(typed.split(' ')).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), offered, "{output:?}");
    }
}

#[test]
fn the_manual_page_has_every_command_with_its_flags() {
    let page = run_in(ROOT, "man").success();
    for command in commands() {
        let section = page.split(&format!("\n.SS {command}\n")).nth(1).expect(&command);
        let section = section.split("\n.S").next().unwrap().replace("\\-", "-");
        let help = run_in(ROOT, &format!("{command} --help")).success();
        let flags =
            help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        for flag in flags {
            assert!(section.contains(&format!("--{flag}")), "{command} --{flag}");
        }
    }
}
