//! The generated `output` type follows the table that the runtime's tests follow too.

use serde::Deserialize;

use crate::generated::{generate, tool};
use crate::support::Sandbox;

#[derive(Deserialize)]
struct Row {
    rust: String,
    item: Option<String>,
    travels: String,
}

#[test]
fn each_output_travels_as_the_table_says() {
    let rows: Vec<Row> =
        serde_json::from_str(include_str!("../fixtures/output-rule.json")).unwrap();
    let items = rows.iter().filter_map(|row| row.item.as_ref());
    let items: String = items.map(|item| format!("#[derive(Serialize)] {item}\n")).collect();
    let sandbox = Sandbox::project(&[]);
    for (index, row) in rows.iter().enumerate() {
        let tool =
            tool(&format!("t{index}")).replace("Result<()>", &format!("Result<{}>", row.rust));
        sandbox.write(&format!("tools/t{index}.rs"), tool + &items);
    }
    generate(&sandbox);
    for (index, row) in rows.iter().enumerate() {
        let text = sandbox.read(&format!(".chapplin/types/tools/t{index}.rs.d.ts"));
        let (_, output) = text.split_once("\n  output: ").unwrap();
        let fits = match row.travels.as_str() {
            "text" | "none" => output.starts_with("undefined;"),
            "wrapped" => output.starts_with("{ result: "),
            _ => !output.starts_with("undefined;") && !output.starts_with("{ result: "),
        };
        assert!(fits, "`{}` must travel as {}:\n{text}", row.rust, row.travels);
    }
}
