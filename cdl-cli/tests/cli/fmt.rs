use crate::sandbox::Sandbox;

const UNTIDY: &str = "capture A # ours\n      key   id";
const TIDY: &str = "capture A # ours\n  key id\n";

#[test]
fn check_changes_nothing_and_fmt_satisfies_it() {
    let sandbox = Sandbox::new(&[("a.cdl", UNTIDY)]);
    sandbox
        .run(&["fmt", "--check", "a.cdl"])
        .exits(1)
        .says("a.cdl:2:3");
    assert_eq!(sandbox.read("a.cdl"), UNTIDY);
    sandbox.run(&["fmt", "a.cdl"]).exits(0);
    assert_eq!(sandbox.read("a.cdl"), TIDY);
    sandbox.run(&["fmt", "--check", "a.cdl"]).exits(0);
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_broken_file_is_left_and_the_rest_go_on() {
    let sandbox = Sandbox::new(&[
        ("bad.cdl", "capture   A B"),
        ("a.play", "slice   S\n  capture   A"),
    ]);
    sandbox
        .run(&["fmt", "bad.cdl", "none.cdl", "a.play"])
        .exits(1)
        .says("bad.cdl:1:13")
        .says("none.cdl");
    assert_eq!(sandbox.read("bad.cdl"), "capture   A B");
    assert_eq!(sandbox.read("a.play"), "slice   S\n  capture A");
}

#[test]
fn standard_input_goes_to_standard_output() {
    assert_eq!(
        Sandbox::new(&[])
            .run_with_input(&["fmt", "-"], UNTIDY)
            .exits(0)
            .stdout,
        TIDY
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_respected() {
    use std::fs::{Permissions, metadata, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new(&[("real.cdl", UNTIDY), ("locked.cdl", UNTIDY)]);
    symlink("real.cdl", sandbox.path("link.cdl")).unwrap();
    set_permissions(sandbox.path("real.cdl"), Permissions::from_mode(0o640)).unwrap();
    set_permissions(sandbox.path("locked.cdl"), Permissions::from_mode(0o444)).unwrap();
    sandbox
        .run(&["fmt", "locked.cdl", "link.cdl"])
        .exits(1)
        .says("locked.cdl: it is read-only");
    assert_eq!(
        [sandbox.read("real.cdl"), sandbox.read("locked.cdl")],
        [TIDY, UNTIDY]
    );
    assert!(sandbox.path("link.cdl").is_symlink());
    assert_eq!(
        metadata(sandbox.path("real.cdl"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}
