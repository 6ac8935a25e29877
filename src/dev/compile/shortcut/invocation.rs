//! A command as `cargo -vv` prints it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::Artifact;

#[derive(Debug, Clone, PartialEq)]
pub struct Invocation {
    /// What cargo added to its own environment.
    pub variables: BTreeMap<String, String>,
    pub program: String,
    pub arguments: Vec<String>,
}

impl Invocation {
    /// Reads `NAME=value program argument`, in a POSIX shell's quoting.
    pub fn parse(line: &str) -> Option<Self> {
        // Cargo prints this in place of bytes that are not UTF-8.
        if line.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let mut words = shlex::split(line)?.into_iter();
        let mut variables = BTreeMap::new();
        loop {
            let word = words.next()?;
            let Some((name, value)) = word.split_once('=').filter(|it| !it.0.contains('/')) else {
                return Some(Self { variables, program: word, arguments: words.collect() });
            };
            variables.insert(name.to_owned(), value.to_owned());
        }
    }

    /// Reads a line that runs `program` with no arguments. Cargo quotes all but a program's own path.
    pub fn of_program(line: &str, program: &str) -> Option<Self> {
        let variables = line.strip_suffix(program)?;
        Self::parse(&format!("{variables}{}", shlex::try_quote(program).ok()?))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// Whether cargo ran this for the package of `artifact`.
    pub fn is_for(&self, artifact: &Artifact) -> bool {
        let folder = artifact.manifest_path.parent().map(|it| it.as_str());
        self.variable("CARGO_MANIFEST_DIR") == folder
    }

    /// The argument after `flag`.
    pub fn value_of(&self, flag: &str) -> Option<&str> {
        self.values_of(flag).next()
    }

    pub fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        let pairs = self.arguments.windows(2).filter(move |pair| pair[0] == flag);
        pairs.map(|pair| pair[1].as_str())
    }

    /// The value of rustc's last `-C name=value`, however that is spelt.
    pub fn codegen_option(&self, name: &str) -> Option<&str> {
        self.arguments.iter().rev().find_map(|argument| {
            let option = (argument.strip_prefix("-C"))
                .or(argument.strip_prefix("--codegen="))
                .unwrap_or(argument);
            option.strip_prefix(name)?.strip_prefix('=')
        })
    }

    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(&self.variables);
        command.current_dir(folder).stdin(Stdio::null());
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_cargos_quoting() {
        let line = r"A='' B='it'\''s `é` $HOME'\!'' C=x=y /a=b/rustc --cfg 'd(e, f)' -C linker=cc";
        let invocation = Invocation::parse(line).unwrap();
        let values = ["A", "B", "C"].map(|name| invocation.variable(name).unwrap());
        assert_eq!(values, ["", "it's `é` $HOME!", "x=y"]);
        assert_eq!(invocation.program, "/a=b/rustc");
        assert_eq!(invocation.value_of("--cfg"), Some("d(e, f)"));
        assert_eq!(invocation.codegen_option("linker"), Some("cc"));
    }

    #[test]
    fn reads_a_known_program_whatever_its_path() {
        let program = "/Ada's files/天/build-script-build";
        let script = Invocation::of_program(&format!("A='b c' {program}"), program).unwrap();
        assert_eq!((&*script.program, script.arguments.len()), (program, 0));
        assert_eq!(script.variable("A"), Some("b c"));
        assert_eq!(Invocation::of_program("A=b /other", program), None);
    }

    #[test]
    fn refuses_what_it_cannot_repeat_exactly() {
        for line in ["A='first line", "A=1", "rustc /\u{fffd}"] {
            assert_eq!(Invocation::parse(line), None, "{line}");
        }
    }
}
