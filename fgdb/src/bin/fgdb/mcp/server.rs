//! Answers each kind of request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fgdb_host::{Error, ErrorKind, Result, Workspace};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, mpsc};

use crate::invocation::Invocation;
use crate::mcp::catalog::Effect;
use crate::mcp::reply::clip;
use crate::mcp::request::{Request, SharedListings};
use crate::mcp::resources::{self, Failure};
use crate::mcp::watcher::Watcher;
use crate::mcp::{catalog, reply};
use crate::waiting::WaitUntil;
use crate::wording::explain;

const INSTRUCTIONS: &str = "FGDB records how research data was made. Every result is a stored \
    block with a name and a code; refer to it by either. Make data with make_random_values, apply \
    registered functions with run_operations, and explain a result with get_lineage. Pass seeds \
    and other large integers as strings. Only the user can register functions, with \
    `fgdb add-block`.";

/// Each request has files and threads of its own, so at most this many are worked on in a queue.
const AT_ONCE: u32 = 4;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

#[derive(Clone)]
pub(super) struct Server {
    invocation: Invocation,
    /// Once it is set, every request is cancelled.
    stopping: Arc<AtomicBool>,
    /// A call has found no store, which makes the server's exit a failure.
    lacks_store: Arc<AtomicBool>,
    /// Requests that run blocks queue apart from those that read, so that they never hold them up.
    running: Arc<Semaphore>,
    reading: Arc<Semaphore>,
    listings: Arc<SharedListings>,
}

impl Server {
    pub(super) fn new(invocation: Invocation, stopping: Arc<AtomicBool>) -> Self {
        Self {
            invocation,
            stopping,
            lacks_store: Arc::default(),
            running: Arc::new(Semaphore::new(AT_ONCE as usize)),
            reading: Arc::new(Semaphore::new(AT_ONCE as usize)),
            listings: Arc::default(),
        }
    }

    /// Each request opens the store, since that may wait for a lock, and MCP's `initialize` must not.
    fn open(&self) -> Result<Workspace> {
        match self.invocation.open_or_create() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let hint = "in the client's entry for this server, put \"--store\", \
                            \"/absolute/folder\" in `args`, or set FGDB_STORE in `env`";
                let error = Error::new(error.to_string()).with_hint(hint);
                if !self.lacks_store.swap(true, Ordering::Relaxed) {
                    eprintln!("{}", explain(&error));
                }
                Err(error)
            }
            opened => opened,
        }
    }

    pub(super) fn lacks_store(&self) -> bool {
        self.lacks_store.load(Ordering::Relaxed)
    }

    pub(super) async fn wait_for_requests(&self) {
        for queue in [&self.running, &self.reading] {
            let _all = queue.acquire_many(AT_ONCE).await;
        }
    }

    /// Waits for its turn in the queue, does blocking work on a thread, and relays its progress.
    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        queue: &Arc<Semaphore>,
        work: impl FnOnce(Result<Request>) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (sender, mut reports) = mpsc::channel(4);
        let cancellation = context.ct.clone();
        let stopping = Arc::clone(&self.stopping);
        let is_cancelled = move || cancellation.is_cancelled() || stopping.load(Ordering::Relaxed);
        let turn = Arc::clone(queue).acquire_owned().await;
        if is_cancelled() {
            return Ok(work(Err(Error::new("cancelled"))));
        }
        let mut server = self.clone();
        server.invocation.config.wait_observer = Some(Arc::new(WaitUntil(is_cancelled.clone())));
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let watcher = Watcher::new(sender, Box::new(is_cancelled));
            work(server.open().map(|workspace| Request {
                workspace,
                watcher: &watcher,
                listings: &server.listings,
            }))
        });
        while let Some(report) = reports.recv().await {
            if let Some(token) = context.meta.get_progress_token() {
                let _ = context.peer.notify_progress(report.for_token(token)).await;
            }
        }
        task.await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("fgdb", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        let tools = catalog::TOOLS.iter().map(|entry| entry.tool.clone());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = catalog::find(&request.name) else {
            let message = format!("unknown tool `{:.100}`", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let queue = match entry.effect {
            Effect::Reads => &self.reading,
            Effect::RunsBlocks => &self.running,
        };
        let given = request.arguments.unwrap_or_default();
        let call = move |request: Result<Request>| (entry.call)(request, given);
        Ok(reply::tool_result(self.work(&context, queue, call).await?).into())
    }

    async fn list_resources(&self, _: Page, _: Context) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::fixed()))
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(
            resources::templates(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri;
        let read = move |request: Result<Request>| resources::read(&request?, &uri);
        match self.work(&context, &self.reading, read).await? {
            Ok(contents) => Ok(ReadResourceResult::new(contents).into()),
            Err(Failure::Unknown(text)) => Err(ErrorData::resource_not_found(clip(&text), None)),
            Err(Failure::Other(text)) => Err(ErrorData::internal_error(clip(&text), None)),
        }
    }
}
