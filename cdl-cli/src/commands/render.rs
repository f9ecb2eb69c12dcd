//! `cdl render`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cdl_expr::{Escape, Location, Parser};

use crate::expression_input::{Options, report};
use crate::failure::{Failure, Result};
use crate::source_file::{SourceFile, is_standard_input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The template, or - for standard input. Includes are read under its folder
    template: PathBuf,
    /// How to escape values [default: html for .html, .htm, .xhtml, .xml and .svg; json for .json; else none]
    #[arg(long, value_name = "MODE")]
    escape: Option<Mode>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    None,
    Html,
    Json,
}

pub(crate) fn run(args: Args) -> Result {
    if is_standard_input(&args.template)
        && args.options.data.as_deref().is_some_and(is_standard_input)
    {
        return Err(Failure::Usage(
            "standard input can hold the template or the data, but not both".into(),
        ));
    }
    let file = SourceFile::read(&args.template)?;
    let folder = args.template.parent().unwrap_or(Path::new(""));
    let name = |location: &Location| {
        location.name().map_or_else(
            || file.name.clone(),
            |path| folder.join(path).display().to_string(),
        )
    };
    let failed = |error| report(&error, name);

    let file_name = Path::new(&file.name)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let template = Parser::new()
        .template(Some(&file_name), &file.text)
        .map_err(failed)?;
    let root = Path::new(".").join(folder);
    let environment = args
        .options
        .environment()
        .with_loader(move |path: &str| read_under(&root, path));
    let compiled = environment.compile_template(&template).map_err(failed)?;

    let escape = match args.escape {
        Some(Mode::None) => Escape::None,
        Some(Mode::Html) => Escape::Html,
        Some(Mode::Json) => Escape::Json,
        None => escape_for(&file_name),
    };
    let text = compiled
        .render(&args.options.bindings()?, escape)
        .map_err(failed)?;
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// Goes by the last extension that is known, so `page.html.tmpl` is HTML.
fn escape_for(file_name: &str) -> Escape {
    let known = |extension: &str| match extension.to_ascii_lowercase().as_str() {
        "html" | "htm" | "xhtml" | "xml" | "svg" => Some(Escape::Html),
        "json" => Some(Escape::Json),
        "txt" => Some(Escape::None),
        _ => None,
    };
    file_name
        .split('.')
        .skip(1)
        .filter_map(known)
        .last()
        .unwrap_or(Escape::None)
}

/// Reads an ordinary file that lies under `root` once all links are followed.
fn read_under(root: &Path, path: &str) -> io::Result<String> {
    let root = root.canonicalize()?;
    let file = root.join(path).canonicalize()?;
    if !file.starts_with(&root) {
        return Err(io::Error::other(
            "a link leads out of the template's folder",
        ));
    }
    if !file.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    fs::read_to_string(file)
}
