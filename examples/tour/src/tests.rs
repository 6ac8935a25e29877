use serde_json::{Value, json};

async fn call(name: &str, arguments: Value) -> anyhow::Result<Value> {
    let client = super::server().test_client();
    Ok(client.call_tool(name, arguments).await?.output()?)
}

#[tokio::test]
async fn the_unit_is_celsius_unless_another_is_asked_for() -> anyhow::Result<()> {
    let plain = call("get_weather", json!({ "city": "Oslo" })).await?;
    let other = call(
        "get_weather",
        json!({ "city": "Oslo", "unit": "fahrenheit" }),
    )
    .await?;
    assert_eq!(plain["unit"], "celsius");
    let celsius = plain["temperature"].as_f64().unwrap();
    assert_eq!(other["temperature"], (celsius * 1.8 + 32.0).round());
    Ok(())
}

#[tokio::test]
async fn a_chart_gives_the_model_a_summary_and_the_view_its_points() -> anyhow::Result<()> {
    let data = json!([{ "label": "a", "value": 1.0 }, { "label": "b", "value": 3.0 }]);
    let client = super::server().test_client();
    let result = client
        .call_tool("show_chart", json!({ "data": data }))
        .await?;
    let summary = json!({ "kind": "bar", "count": 2, "total": 4.0, "highest": "b" });
    assert_eq!(result.output::<Value>()?, summary);
    assert_eq!(result.meta::<Value>()?["points"], data);
    Ok(())
}

#[tokio::test]
async fn a_pie_refuses_a_negative_slice() {
    let data = json!([{ "label": "loss", "value": -1 }]);
    let refusal = call("show_chart", json!({ "kind": "pie", "data": data })).await;
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("`loss` is negative")
    );
}
