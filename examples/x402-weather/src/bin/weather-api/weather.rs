//! The weather, and where it comes from. Nothing here knows of HTTP or money.

#[derive(Debug, PartialEq)]
pub struct Weather {
    pub city: String,
    pub condition: String,
    pub celsius: f64,
    /// Relative humidity, in percent.
    pub humidity: u8,
}

/// Implement this to sell real data.
pub trait Source: Send + Sync + 'static {
    /// `None` is a city that the source does not know. An error is a source that failed.
    fn look_up(&self, city: &str) -> impl Future<Output = anyhow::Result<Option<Weather>>> + Send;
}

/// Made-up weather that never changes.
pub struct Samples;

const SAMPLES: [(&str, &str, f64, u8); 5] = [
    ("Tokyo", "sunny", 22.0, 45),
    ("London", "rainy", 12.5, 88),
    ("New York", "cloudy", 17.0, 60),
    ("Singapore", "stormy", 26.5, 79),
    ("Oslo", "snowy", -3.0, 74),
];

impl Source for Samples {
    async fn look_up(&self, city: &str) -> anyhow::Result<Option<Weather>> {
        let wanted = city.to_lowercase();
        let sample = SAMPLES.iter().find(|row| row.0.to_lowercase() == wanted);
        Ok(sample.map(|&(city, condition, celsius, humidity)| Weather {
            city: city.into(),
            condition: condition.into(),
            celsius,
            humidity,
        }))
    }
}
