use crate::sandbox::Sandbox;

#[test]
fn prints_the_text_and_no_more_escaped_by_extension() {
    let sandbox = Sandbox::new(&[("data.json", r#"{"v": "<\">"}"#)]);
    for (name, flags, expected) in [
        ("t.txt", &[][..], "<\">\r\n."),
        ("html", &[], "<\">\r\n."),
        ("t.HTML", &[], "&lt;&quot;&gt;\r\n."),
        ("t.html.tmpl", &[], "&lt;&quot;&gt;\r\n."),
        ("t.json", &[], "<\\\">\r\n."),
        ("t.md", &["--escape", "html"], "&lt;&quot;&gt;\r\n."),
    ] {
        sandbox.write(name, "{{ v }}\r\n.");
        let outcome = sandbox.run(&[&["render", name, "--data", "data.json"], flags].concat());
        assert_eq!(outcome.exits(0).stdout, expected, "{name}");
    }
}

#[test]
fn includes_are_read_under_the_templates_folder() {
    let sandbox = Sandbox::new(&[
        ("site/page.txt", "a{{> parts/b.txt}}"),
        ("site/parts/b.txt", "b\n {{> parts/c.txt}}"),
        ("site/parts/c.txt", "{{ c }}"),
    ]);
    let outcome =
        sandbox.run_with_input(&["render", "site/page.txt", "--data", "-"], r#"{"c": 3}"#);
    assert_eq!(outcome.exits(0).stdout, "ab\n 3");

    let outcome = sandbox
        .run(&["render", "site/page.txt"])
        .exits(1)
        .says("site/parts/c.txt:1:4")
        .says("included from site/parts/b.txt:2:2")
        .says("included from site/page.txt:1:2");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn includes_never_leave_the_folder() {
    let sandbox = Sandbox::new(&[("private.txt", "hidden"), ("site/parts/a.txt", "")]);
    let mut paths = vec![
        "../private.txt".into(),
        sandbox.path("private.txt").display().to_string(),
        "parts".into(),
        "page.txt".into(),
    ];
    #[cfg(unix)]
    for (target, link, path) in [
        ("../private.txt", "site/link.txt", "link.txt"),
        ("..", "site/up", "up/private.txt"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
        paths.push(path.into());
    }
    for path in paths {
        sandbox.write("site/page.txt", format!("{{{{> {path}}}}}"));
        let outcome = sandbox
            .run(&["render", "site/page.txt"])
            .exits(1)
            .says("document.template")
            .says("cannot include");
        assert!(
            outcome.stdout.is_empty() && !outcome.stderr.contains("hidden"),
            "{path}"
        );
    }
}

#[test]
fn the_template_can_come_from_standard_input() {
    let sandbox = Sandbox::new(&[("a.txt", "A")]);
    assert_eq!(
        sandbox
            .run_with_input(&["render", "-"], "{{> a.txt}}{{ 1 }}")
            .exits(0)
            .stdout,
        "A1"
    );
    sandbox
        .run_with_input(&["render", "-"], "{{ 1 + }}")
        .exits(1)
        .says("<stdin>:1:7");
    sandbox.run(&["render", "-", "--data", "-"]).exits(2);
}
