//! Definitions in several crates.

use crate::generated::{generate, tool};
use crate::support::{Sandbox, snapshot};

fn server(sandbox: &Sandbox, folder: &str) {
    sandbox.run(&["new", folder, "--no-install", "--no-git"]).succeeded();
}

fn append(sandbox: &Sandbox, file: &str, text: &str) {
    sandbox.write(file, sandbox.read(file) + text);
}

fn with_billing() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.run(&["new", ".", "--name", "shop", "--no-install", "--no-git"]).succeeded();
    sandbox.run(&["add", "crate", "billing"]).succeeded();
    sandbox
}

#[test]
fn a_new_crate_is_offered_with_its_views_and_types() {
    let sandbox = with_billing();
    for args in [&["tool", "pay"][..], &["tool", "old/invoice", "--ui"], &["prompt", "dun"]] {
        sandbox.run(&[&["add"], args, &["--crate", "billing"]].concat()).succeeded();
    }
    // `crate::` means the library in the library, and the server reaches into its folders.
    append(&sandbox, "crates/billing/src/lib.rs", "#[derive(Serialize)] pub struct Cents(u64);");
    let receipt = "#[derive(Serialize)] pub struct Receipt { paid: crate::Cents }";
    append(&sandbox, "crates/billing/tools/pay.rs", receipt);
    let returning = "Result<billing::tools::pay::Receipt>";
    sandbox.write("tools/pay.rs", tool("checkout").replace("Result<()>", returning));
    generate(&sandbox);
    sandbox.run(&["-C", "crates/billing/tools", "gen", "--check"]).succeeded();

    let files = [
        "Cargo.toml",
        "crates/billing/Cargo.toml",
        "crates/billing/.chapplin/register.rs",
        ".chapplin/register.rs",
        ".chapplin/types/tools.d.ts",
        ".chapplin/types/tools/pay.rs.d.ts",
    ];
    snapshot("add_crate", sandbox.show(files));

    sandbox.write("crates/billing/tools/late.rs", tool("late"));
    let stale = sandbox.run(&["gen", "--check"]);
    assert!(stale.code == 1 && stale.stdout.contains("crates/billing/.chapplin/register.rs"));
}

#[test]
fn names_are_unique_across_crates() {
    let sandbox = with_billing();
    sandbox.run(&["add", "crate", "stock"]).succeeded();
    sandbox.write("crates/billing/tools/hello.rs", tool("greet"));
    sandbox.write("crates/billing/tools/count.rs", tool("count"));
    sandbox.write("crates/stock/tools/count.rs", tool("count"));
    let outcome = sandbox.run(&["gen", "--no-bundle"]);
    snapshot("error_names_across_crates", outcome);
}

#[test]
fn a_refused_crate_changes_nothing() {
    let sandbox = with_billing();
    sandbox.write("crates/taken/notes.txt", "mine");
    let before = sandbox.show(sandbox.list("."));
    let mut errors = String::new();
    for name in ["billing", "taken", "serde-json", "shop", "tools", "fn", "a b", "../nowhere"] {
        let outcome = sandbox.run(&["add", "crate", name]);
        assert_eq!(outcome.code, 1, "{outcome}");
        errors += &outcome.stderr;
    }
    errors += &sandbox.run(&["add", "tool", "a", "--crate", "absent"]).stderr;
    snapshot("error_add_crate", errors);

    sandbox.write("tools/broken.rs", "fn (");
    assert_eq!(sandbox.run(&["add", "crate", "stock"]).code, 1);
    std::fs::remove_file(sandbox.path("tools/broken.rs")).unwrap();
    assert_eq!(sandbox.show(sandbox.list(".")), before);
    assert!(!sandbox.path("crates/stock").exists());
}

#[test]
fn two_servers_write_the_same_files_into_a_shared_crate() {
    let sandbox = Sandbox::empty();
    let run = |folder, args: &[&str]| sandbox.run(&[&["-C", folder], args].concat());
    server(&sandbox, "shop");
    server(&sandbox, "admin");
    run("shop", &["add", "crate", "billing"]).succeeded();
    run("shop", &["add", "tool", "pay", "--ui", "--crate", "billing"]).succeeded();

    let share = ["add", "crate", "../shop/crates/billing"];
    let refused = run("admin", &share);
    let advice = r#"chapplin = { path = "../shop/.chapplin/runtime" }"#;
    assert!(refused.code == 1 && refused.stderr.contains(advice), "{refused}");
    let manifest = sandbox.read("admin/Cargo.toml");
    let own = r#"chapplin = { path = ".chapplin/runtime" }"#;
    sandbox.write("admin/Cargo.toml", manifest.replace(own, advice));
    run("admin", &share).succeeded();

    run("shop", &["gen", "--check"]).succeeded();
    assert!(sandbox.read("admin/.chapplin/register.rs").contains("::billing::register(server, ["));
    assert!(
        sandbox.path("admin/.chapplin/types/up-1/shop/crates/billing/tools/pay.rs.d.ts").exists()
    );
}

#[test]
fn a_renamed_or_optional_crate_is_called_as_cargo_knows_it() {
    let sandbox = with_billing();
    let manifest = sandbox.read("Cargo.toml");
    let renamed = r#"my-money = { package = "billing", optional = true,"#;
    let manifest = manifest.replace("billing = {", renamed);
    for (features, condition) in [("", "my-money"), ("pay = [\"dep:my-money\"]", "pay")] {
        sandbox.write("Cargo.toml", format!("{manifest}\n[features]\n{features}\n"));
        generate(&sandbox);
        let call =
            format!("#[cfg(feature = {condition:?})]\n    {{ server = ::my_money::register(");
        assert!(sandbox.read(".chapplin/register.rs").contains(&call));
    }
}
