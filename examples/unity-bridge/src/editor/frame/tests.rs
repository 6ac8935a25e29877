use fastrand::Rng;

use super::*;

const SEEDS: u64 = 1000;

/// The bodies up to the first error, and that error.
type Decoded = (Vec<Vec<u8>>, Option<String>);

/// Decodes `stream` in reads of the sizes that `read_size` gives.
fn decode(mut stream: &[u8], mut read_size: impl FnMut() -> usize) -> Decoded {
    let (mut frames, mut buffer, mut bodies) = (Frames::default(), BytesMut::new(), Vec::new());
    while let Some(read) = stream.split_off(..read_size().min(stream.len()))
        && !read.is_empty()
    {
        buffer.extend_from_slice(read);
        while let Some(frame) = frames.decode(&mut buffer).transpose() {
            match frame {
                Ok(body) => bodies.push(body.to_vec()),
                Err(error) => return (bodies, Some(error.to_string())),
            }
        }
        assert!(buffer.len() < frames.length.unwrap_or(MAX_HEADER));
    }
    (bodies, None)
}

fn decode_at_once(stream: &[u8]) -> Decoded {
    decode(stream, || usize::MAX)
}

/// Bodies that look like headers, and the stream that carries them under headers of every style.
fn conversation(rng: &mut Rng) -> (Vec<Vec<u8>>, Vec<u8>) {
    const PIECES: [&str; 6] = ["{}", "\r\n", "\r\n\r\n", "Content-Length: 3", "敵", "🎮"];
    const NAMES: [&str; 3] = ["Content-Length: ", "content-length:", "CONTENT-LENGTH:  "];
    const OTHERS: [&str; 3] = ["", "\r\nContent-Type: a; b=c", "\r\nX-Content-Length: 9"];

    let (mut bodies, mut stream) = (Vec::new(), String::new());
    for _ in 0..rng.usize(1..6) {
        let pieces = 0..rng.usize(..60);
        let body: String = pieces.map(|_| rng.choice(PIECES).unwrap()).collect();
        let (name, other) = (rng.choice(NAMES).unwrap(), rng.choice(OTHERS).unwrap());
        stream += &format!("{name}{}{other}\r\n\r\n{body}", body.len());
        bodies.push(body.into_bytes());
    }
    (bodies, stream.into_bytes())
}

#[test]
fn any_split_of_a_stream_gives_its_bodies() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let (bodies, stream) = conversation(&mut rng);
        let longest = rng.choice([1, 7, 2000]).unwrap();
        let decoded = decode(&stream, || rng.usize(1..=longest));
        assert_eq!(decoded, (bodies, None), "seed {seed}");
    }
}

#[test]
fn any_split_of_a_damaged_stream_gives_the_same_result() {
    let mut refused = 0;
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let (_, mut stream) = conversation(&mut rng);
        for _ in 0..rng.usize(1..12) {
            let place = rng.usize(..stream.len());
            match rng.u8(..3) {
                0 => stream[place] = rng.u8(..),
                1 => stream.insert(place, rng.digit(10) as u8),
                _ => _ = stream.remove(place),
            }
        }
        let expected = decode_at_once(&stream);
        refused += u64::from(expected.1.is_some());
        let decoded = decode(&stream, || rng.usize(1..40));
        assert_eq!(decoded, expected, "seed {seed}");
    }
    assert!(refused > SEEDS / 4, "the damage is too mild to test much");
}

#[test]
fn a_length_counts_bytes() {
    assert_eq!(
        encode("敵".as_bytes()),
        "Content-Length: 3\r\n\r\n敵".as_bytes()
    );
}

#[test]
fn the_largest_body_passes_and_a_larger_is_refused_at_its_header() {
    let largest = vec![b'x'; MAX_BODY];
    assert!(decode(&encode(&largest), || 4096) == (vec![largest], None));
    let (_, error) = decode_at_once(b"Content-Length: 1048577\r\n\r\n");
    assert_eq!(error, Some(FrameError::Oversize(MAX_BODY + 1).to_string()));
}

#[test]
fn a_bad_header_is_refused() {
    for header in [
        "",
        "HTTP/1.1 400 Bad Request",
        "Content-Length: -1",
        "Content-Length: 1e3",
        "Content-Length: 99999999999999999999999",
        "Content-Length: 1\r\nContent-Length: 2",
    ] {
        let (_, error) = decode_at_once(format!("{header}\r\n\r\n").as_bytes());
        assert_eq!(error, Some(FrameError::BadLength.to_string()), "{header}");
    }
    let (_, error) = decode_at_once(&[b'x'; MAX_HEADER]);
    assert_eq!(error, Some(FrameError::LongHeader.to_string()));
}
