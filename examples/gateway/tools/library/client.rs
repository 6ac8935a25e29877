//! Where the API is, and its credentials.
//
// Library

use chapplin::api::Api;

/// `.timeout(…)` and `.max_response_bytes(…)` change the limits on each request.
pub static API: Api = Api::new("LIBRARY_BASE_URL").server("http://127.0.0.1:4010");
