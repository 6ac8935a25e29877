//! The rules of the store, checked on the one that the argument names: `memory`, `folder:PATH`, or a URL.
//!
//! It prints a line for each rule that holds, and panics at the first that does not.

use std::time::Duration;

use chapplin::store::{Held, Message, Store};
use serde_json::{Value, json};
use tokio::task::JoinSet;

type Checked = anyhow::Result<()>;

const LONG: Duration = Duration::from_secs(600);
const SHORT: Duration = Duration::from_millis(50);
const RIVALS: usize = 24;

#[tokio::main]
async fn main() -> Checked {
    let url = std::env::args().nth(1).expect("the store's URL");
    let memory = Store::memory();
    let open = |server: &str| match url.strip_prefix("folder:") {
        Some(path) => Ok(Store::folder(&std::path::Path::new(path).join(server))),
        None if url == "memory" && server == "suite" => Ok(memory.clone()),
        None if url == "memory" => Ok(Store::memory()),
        None => Store::open(&url, server),
    };
    // Two handles stand for two processes.
    let stores = [open("suite")?, open("suite")?];
    let stranger = open("another server's")?;

    macro_rules! check {
        ($($rule:ident($($argument:expr),*);)*) => {$(
            $rule($($argument),*).await?;
            println!("ok {}", stringify!($rule));
        )*};
    }
    check! {
        one_of_many_inserts(&stores);
        keys_and_values_stay_text(&stores);
        a_swap_needs_the_current_version(&stores[0]);
        swaps_lose_no_update(&stores);
        one_of_many_takes(&stores);
        an_expired_record_is_absent_everywhere(&stores[0]);
        counters_count_each_hit_once(&stores);
        orphans_are_those_whose_holder_is_gone(&stores, &stranger);
        servers_see_nothing_of_each_other(&stores[0], &stranger);
    }
    if stores[0].subscribe().is_some() {
        check! { messages_reach_only_the_other_replicas(&stores, &stranger); }
    }
    Ok(())
}

/// Runs `work` many times at once, on the stores in turn.
async fn race<T: Send + 'static, F>(stores: &[Store], work: impl Fn(Store) -> F) -> Vec<T>
where
    F: Future<Output = T> + Send + 'static,
{
    let rivals: JoinSet<T> = stores.iter().cycle().take(RIVALS).cloned().map(work).collect();
    rivals.join_all().await
}

async fn expired(store: &Store, key: &str) -> Checked {
    while store.get::<Value>(key).await?.is_some() {
        tokio::time::sleep(SHORT / 5).await;
    }
    Ok(())
}

/// This runs first, so that both handles also race to create the tables.
async fn one_of_many_inserts(stores: &[Store]) -> Checked {
    let insert = |store: Store| async move { store.swap("a/first", None, &1, LONG).await.unwrap() };
    assert_eq!(race(stores, insert).await.into_iter().flatten().count(), 1);
    Ok(())
}

async fn keys_and_values_stay_text([writer, reader]: &[Store; 2]) -> Checked {
    let long = "k".repeat(10_000);
    let texts =
        ["", "a/A", "a/a", "'; DROP TABLE x; --", "../../x", "nul\0", "a\nb", "日本語🦀", "%_"];
    let texts = [&texts[..], &[&long, &long[1..]]].concat();
    for text in &texts {
        writer.put(text, text, LONG).await?;
    }
    for text in texts {
        assert_eq!(reader.get::<String>(text).await?.unwrap().value, text);
    }
    let large = "x".repeat(5 << 20);
    writer.put("a/large", &large, Duration::MAX).await?;
    assert!(reader.take::<String>("a/large").await? == Some(large));
    assert!(!reader.get::<u8>("a/a").await.unwrap_err().is_temporary());
    Ok(())
}

async fn a_swap_needs_the_current_version(store: &Store) -> Checked {
    let first = store.swap("a/swap", None, &1, LONG).await?;
    assert_eq!(store.get::<u8>("a/swap").await?.map(|record| record.version), first);
    let second = store.swap("a/swap", first, &2, LONG).await?;
    assert!(second.is_some());
    assert_eq!(store.swap("a/swap", first, &3, LONG).await?, None);
    assert_eq!(store.take::<u8>("a/swap").await?, Some(2));
    assert_eq!(store.swap("a/swap", second, &4, LONG).await?, None);
    // The same value under the same key is still another record.
    store.put("a/swap", &2, LONG).await?;
    assert_eq!(store.swap("a/swap", second, &5, LONG).await?, None);
    Ok(())
}

async fn swaps_lose_no_update(stores: &[Store]) -> Checked {
    stores[0].put("a/sum", &0, LONG).await?;
    let add_one = |store: Store| async move {
        loop {
            let sum = store.get::<usize>("a/sum").await.unwrap().unwrap();
            let swapped = store.swap("a/sum", Some(sum.version), &(sum.value + 1), LONG).await;
            if swapped.unwrap().is_some() {
                break;
            }
        }
    };
    race(stores, add_one).await;
    assert_eq!(stores[1].take("a/sum").await?, Some(RIVALS));
    Ok(())
}

async fn one_of_many_takes(stores: &[Store]) -> Checked {
    stores[0].put("a/code", &7, LONG).await?;
    let take = |store: Store| async move { store.take::<u8>("a/code").await.unwrap() };
    assert_eq!(race(stores, take).await.into_iter().flatten().collect::<Vec<_>>(), [7]);
    Ok(())
}

async fn an_expired_record_is_absent_everywhere(store: &Store) -> Checked {
    let version = store.swap_held("a/brief", None, &1, SHORT, Some("runner/none")).await?;
    expired(store, "a/brief").await?;
    assert_eq!(store.held("runner/none").await?, []);
    assert_eq!(store.swap("a/brief", version, &2, LONG).await?, None);
    assert_eq!(store.take::<u8>("a/brief").await?, None);
    assert!(store.swap("a/brief", None, &3, LONG).await?.is_some());
    Ok(())
}

async fn counters_count_each_hit_once(stores: &[Store]) -> Checked {
    let hit = |store: Store| async move { store.count("a/hits", LONG).await.unwrap() };
    let mut counts = race(stores, hit).await;
    counts.sort_by_key(|count| count.hits);
    assert!(counts.iter().map(|count| count.hits).eq(1..=RIVALS as u64));
    assert!(counts.iter().all(|count| (LONG / 2..=LONG).contains(&count.resets_in)));
    // A later hit does not move the end of the window.
    assert!(stores[0].count("a/hits", LONG * 9).await?.resets_in <= LONG);

    stores[0].count("a/window", SHORT).await?;
    expired(&stores[0], "a/window").await?;
    assert_eq!(stores[1].count("a/window", LONG).await?.hits, 1);
    Ok(())
}

async fn orphans_are_those_whose_holder_is_gone(
    [one, two]: &[Store; 2],
    stranger: &Store,
) -> Checked {
    one.put("runner/one", &(), LONG).await?;
    let version = one.swap_held("task/1", None, &1, LONG, Some("runner/one")).await?.unwrap();
    let held = |orphaned| [Held { key: "task/1".into(), version, orphaned }];
    assert_eq!(one.held("runner/one").await?, held(false));
    assert_eq!(two.held("runner/two").await?, []);

    one.put("runner/one", &(), SHORT).await?;
    expired(one, "runner/one").await?;
    assert_eq!(two.held("runner/two").await?, held(true));
    assert_eq!(stranger.held("runner/one").await?, []);
    two.swap("task/1", Some(version), &2, LONG).await?.unwrap();
    assert_eq!(two.held("runner/one").await?, []);
    Ok(())
}

async fn servers_see_nothing_of_each_other(store: &Store, stranger: &Store) -> Checked {
    store.put("a/own", &1, LONG).await?;
    assert_eq!(stranger.take::<u8>("a/own").await?, None);
    assert!(stranger.swap("a/own", None, &2, LONG).await?.is_some());
    assert_eq!(store.take::<u8>("a/own").await?, Some(1));
    Ok(())
}

async fn messages_reach_only_the_other_replicas(
    [one, two]: &[Store; 2],
    stranger: &Store,
) -> Checked {
    let [mut own, mut other, mut foreign] = [one, two, stranger].map(|it| it.subscribe().unwrap());
    // Listening starts in the background.
    while other.is_empty() {
        one.publish("hello", || Value::Null);
        tokio::time::sleep(SHORT).await;
    }
    let bodies = [json!(1), json!("é\0'".repeat(9000)), json!(3)];
    for body in &bodies {
        one.publish("news", || body.clone());
    }
    let mut heard = Vec::new();
    while heard.len() < bodies.len() {
        match other.recv().await? {
            Message::Published { topic, body } if topic == "news" => heard.push(body),
            _ => {}
        }
    }
    assert!(heard == bodies);
    for deaf in [&mut own, &mut foreign] {
        assert!(std::iter::from_fn(|| deaf.try_recv().ok()).all(|it| it == Message::Gap));
    }
    Ok(())
}
