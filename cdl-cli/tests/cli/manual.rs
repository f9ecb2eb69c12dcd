//! Runs the `cdl` and `console` examples of `README.md`, `docs/` and this crate's front page. The
//! `rust` ones are doctests of the package `cdl-examples`.
//!
//! In a `console` block, `$ ` starts a shell command and `> ` continues it. Then `? 1` may give its
//! exit status, and the rest is its output and errors together, where `[..]` is any text within a
//! line and `...` is any lines. Each page has one shell, as its reader does, and must stop what it
//! starts. It begins in a folder that holds a copy of `examples/`, with a free port in `$PORT`.

#[path = "../../../examples/src/pages.rs"]
mod pages;

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, iter};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::sandbox::{Outcome, Sandbox};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const RUN_BY_RUSTDOC: &[&str] = &["rust", "rust,no_run"];
const ONLY_SHOWN: &[&str] = &["text", "sh", "json", "csv", "toml", "lua"];
/// Stands on both sides of a command's exit status, after its output.
const SEPARATOR: char = '\u{1e}';

struct Block {
    line: usize,
    language: String,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, bytes) in Parser::new(page).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                open = Some(Block {
                    line: page[..bytes.start].matches('\n').count() + 1,
                    language: match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    },
                    text: String::new(),
                });
            }
            (Event::Text(text), Some(block)) => block.text.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// What is wrong with a page's examples.
fn faults(page: &str) -> Vec<String> {
    let sandbox = Sandbox::new(&[]);
    copy(&sandbox, Path::new("examples"));
    let (mut faults, mut steps) = (Vec::new(), Vec::new());
    for block in blocks(page) {
        let result = match block.language.as_str() {
            "cdl" => check_capture(&sandbox, &block.text),
            "console" => steps_of(&block).map(|more| steps.extend(more)),
            other if RUN_BY_RUSTDOC.contains(&other) || ONLY_SHOWN.contains(&other) => Ok(()),
            other => Err(format!("nothing runs a block marked {other:?}")),
        };
        faults.extend(result.err().map(|fault| (block.line, fault)));
    }
    let transcript = run(&sandbox, &steps);
    let mut parts = transcript.split(SEPARATOR);
    for step in &steps {
        let result = step.check(parts.next().unwrap_or_default(), parts.next());
        faults.extend(result.err().map(|fault| (step.line, fault)));
    }
    let show = |(line, fault)| format!("line {line}: {fault}");
    faults.into_iter().map(show).collect()
}

fn copy(sandbox: &Sandbox, path: &Path) {
    let original = Path::new(ROOT).join(path);
    if original.is_dir() {
        for entry in fs::read_dir(original).unwrap() {
            copy(sandbox, &path.join(entry.unwrap().file_name()));
        }
    } else {
        sandbox.write(path.to_str().unwrap(), fs::read(original).unwrap());
    }
}

fn check_capture(sandbox: &Sandbox, text: &str) -> Result<(), String> {
    match sandbox.run_with_input(&["check", "-"], text) {
        Outcome { status: 0, .. } => Ok(()),
        Outcome { stderr, .. } => Err(stderr),
    }
}

/// A command, and how the page says that it ends.
struct Step {
    line: usize,
    command: String,
    status: String,
    output: String,
}

fn steps_of(block: &Block) -> Result<Vec<Step>, String> {
    let (mut steps, mut lines) = (Vec::new(), block.text.lines().peekable());
    while let Some(first) = lines.next() {
        let first = first
            .strip_prefix("$ ")
            .ok_or("a `console` block starts with `$ `")?;
        let more = iter::from_fn(|| Some(&lines.next_if(|line| line.starts_with("> "))?[2..]));
        let command = iter::once(first).chain(more).collect::<Vec<_>>().join("\n");
        let status = lines
            .next_if(|line| line.starts_with("? "))
            .map_or("0", |line| &line[2..]);
        let output = iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ ")));
        steps.push(Step {
            line: block.line,
            command,
            status: status.to_owned(),
            output: tidy(output),
        });
    }
    Ok(steps)
}

impl Step {
    fn check(&self, output: &str, status: Option<&str>) -> Result<(), String> {
        let command = &self.command;
        let status = status.ok_or_else(|| format!("the shell ended by `{command}`:\n{output}"))?;
        if status != self.status {
            return Err(format!("`{command}` exits with {status}:\n{output}"));
        }
        snapbox::Assert::new()
            .normalize_paths(false)
            .try_eq(None, tidy(output.lines()).into(), (&self.output).into())
            .map_err(|difference| format!("`{command}`{difference}"))
    }
}

/// Leaves out the spaces and blank lines at the ends, which a page does not show.
fn tidy<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let lines: Vec<_> = lines.into_iter().map(str::trim_end).collect();
    let text = lines.join("\n");
    text.trim_end()
        .lines()
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Each step's output and exit status, in turn.
fn run(sandbox: &Sandbox, steps: &[Step]) -> String {
    let mut script = "exec 2>&1\n".to_owned();
    for Step { command, .. } in steps {
        script += &format!("{command}\nprintf '{SEPARATOR}%s{SEPARATOR}' $?\n");
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_cdl")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    let shell = Outcome::of(
        Command::new("sh")
            .args(["-c", &script])
            .current_dir(sandbox.path(""))
            .env_clear()
            .env("PATH", path)
            .env("PORT", free.unwrap().port().to_string())
            .stdin(Stdio::null()),
    );
    shell.stdout
}

#[test]
fn every_example_in_the_manual_works() {
    let mut report = String::new();
    let pages = pages::all(Path::new(ROOT)).unwrap();
    for page in pages.into_iter().chain(["cdl-cli/README.md".into()]) {
        for fault in faults(&fs::read_to_string(Path::new(ROOT).join(&page)).unwrap()) {
            report += &format!("\n{}, {fault}\n", page.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_wrong_example_is_found() {
    let fenced = |language: &str, text: &str| faults(&format!("```{language}\n{text}\n```\n"));
    let good = "$ cdl --version > v\n$ cat v\ncdl [..]\n\n$ cdl fly\n? 2\nerror: [..]\n...";
    assert_eq!(fenced("console", good), [""; 0]);
    assert_eq!(fenced("cdl", "capture A"), [""; 0]);
    for (language, text) in [
        ("console", "$ cdl --version\ncdl 0.0"),
        ("console", "$ cdl --version"),
        ("console", "$ cdl fly\n..."),
        ("console", "cdl --version"),
        ("console", "$ exit"),
        ("console", "$ cd examples/live\n$ cd examples/live\n..."),
        ("cdl", "capture A\n  map\n    a = (b | flaot)"),
        ("rust,ignore", "fn"),
    ] {
        assert_eq!(fenced(language, text).len(), 1, "{text}");
    }
}
