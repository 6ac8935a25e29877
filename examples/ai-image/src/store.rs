//! The folder of images: `<id>/image.png` (or `.jpg`, `.webp`) and `<id>/image.json` for each.
//!
//! An image is written into a draft folder, which one rename then puts in place. So it is there
//! whole or not at all, and with no index to update, calls and processes need no lock.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use chapplin::tracing;
use tokio::task::spawn_blocking;

use crate::image::{Image, ImageId};
use crate::picture::Picture;

const RECORD: &str = "image.json";
const DRAFT: &str = ".ai-image-draft-";

/// A younger draft may belong to another process that is still writing it.
const DRAFT_LIFETIME: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// Makes the folder if need be, and clears away the drafts of processes that were killed.
    pub fn open(root: &Path) -> Result<Self> {
        let store = Self { root: root.into() };
        let opened = fs::create_dir_all(root).and_then(|()| store.sweep());
        // Better to learn now that the folder is read-only than after paying for an image.
        opened.and_then(|()| store.draft()).with_context(|| {
            let root = root.display();
            format!("cannot keep images in {root}: set AI_IMAGE_STORE to another folder")
        })?;
        Ok(store)
    }

    /// When this returns, the image is on the disk.
    pub async fn save(&self, image: &Image, picture: Picture) -> Result<()> {
        let (store, folder) = (self.clone(), self.folder(image.id));
        let record = serde_json::to_vec_pretty(image)?;
        let name = file_name(image);
        let saving = spawn_blocking(move || {
            let mut draft = store.draft()?;
            write_to_disk(&draft.path().join(name), picture.bytes())?;
            write_to_disk(&draft.path().join(RECORD), &record)?;
            sync_folder(draft.path())?;
            fs::rename(draft.path(), folder)?;
            draft.disable_cleanup(true);
            sync_folder(&store.root)
        });
        let failed = || format!("cannot store the image in {}", self.root.display());
        saving.await?.with_context(failed)
    }

    /// An image's record and its bytes, if there is such an image.
    pub async fn read(&self, id: ImageId) -> Result<Option<(Image, Vec<u8>)>> {
        let folder = self.folder(id);
        let reading = spawn_blocking(move || -> io::Result<_> {
            let image = read_record(&folder)?;
            let bytes = fs::read(folder.join(file_name(&image)))?;
            Ok((image, bytes))
        });
        match reading.await? {
            Ok(found) => Ok(Some(found)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).context(format!("cannot read the image {id}")),
        }
    }

    /// Every image, the newest first. One that someone damaged is logged and hides no other.
    pub async fn list(&self) -> Result<Vec<Image>> {
        let root = self.root.clone();
        let listing = spawn_blocking(move || -> io::Result<_> {
            let mut images = Vec::new();
            for entry in fs::read_dir(root)? {
                let entry = entry?;
                if ImageId::parse(&entry.file_name().to_string_lossy()).is_none() {
                    continue;
                }
                let folder = entry.path();
                let if_whole = |image| fs::metadata(folder.join(file_name(&image))).map(|_| image);
                match read_record(&folder).and_then(if_whole) {
                    Ok(image) => images.push(image),
                    Err(error) => tracing::warn!("skipping {}: {error}", folder.display()),
                }
            }
            images.sort_by_key(|image| Reverse((image.created_at, image.id)));
            Ok(images)
        });
        let failed = || format!("cannot list the images in {}", self.root.display());
        listing.await?.with_context(failed)
    }

    fn folder(&self, id: ImageId) -> PathBuf {
        self.root.join(id.to_string())
    }

    fn draft(&self) -> io::Result<tempfile::TempDir> {
        let mut builder = tempfile::Builder::new();
        // Prompts are private.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix(DRAFT).tempdir_in(&self.root)
    }

    fn sweep(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.root)? {
            let entry = entry?;
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if entry.file_name().to_string_lossy().starts_with(DRAFT)
                && age().is_some_and(|age| age > DRAFT_LIFETIME)
            {
                // Another process may be sweeping too, and a draft that stays does no harm.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

fn file_name(image: &Image) -> String {
    format!("image.{}", image.format.extension())
}

fn read_record(folder: &Path) -> io::Result<Image> {
    Ok(serde_json::from_slice(&fs::read(folder.join(RECORD))?)?)
}

fn write_to_disk(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Makes the names in a folder outlast a power cut. Windows cannot open a folder this way.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
