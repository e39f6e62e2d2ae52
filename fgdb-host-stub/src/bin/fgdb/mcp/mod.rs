//! The MCP front end: a stdio server over the same library calls as the command line.

mod arguments;
mod catalog;
mod reply;
mod resources;
mod tools;
mod watcher;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fgdb_host::{Error, ErrorKind, Result, Workspace};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{RwLock, mpsc};

use self::watcher::Watcher;
use crate::{Environment, explain, interrupt_flag};

/// Once stdin is closed, requests that are under way get this long before they are cancelled.
const GRACE: Duration = Duration::from_millis(1500);

const INSTRUCTIONS: &str = "FGDB records how research data was made. Every result is a stored block with a name and a \
    code; refer to it by either. Make data with make_random_values, apply registered functions with run_operations, \
    and explain a result with get_lineage. Pass seeds and other large integers as strings. Only the user can register \
    functions, with `fgdb add-block`.";

#[derive(Clone)]
struct Server {
    environment: Environment,
    stopping: Arc<AtomicBool>,
    /// Each request holds it for reading, so that the server can wait for the last.
    working: Arc<RwLock<()>>,
}

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

pub(crate) fn serve(environment: Environment) -> Result {
    let failed =
        |error: &dyn std::fmt::Display| Error::new(format!("the MCP server failed: {error}"));
    let server = Server {
        environment,
        stopping: interrupt_flag(),
        working: Arc::default(),
    };
    // The server starts even without a store, so that the client can show the reason with each call.
    let unusable = server.open().err();
    if let Some(error) = &unusable {
        eprintln!("{}", explain(error));
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(|error| failed(&error))?;
    let result = runtime.block_on(async {
        let (stdin, stdout) = rmcp::transport::stdio();
        let (mut feed, requests) = tokio::io::duplex(1 << 16);
        let stopping = Arc::clone(&server.stopping);
        tokio::spawn(async move {
            let _ = tokio::io::copy(&mut { stdin }, &mut feed).await;
            drop(feed);
            tokio::time::sleep(GRACE).await;
            stopping.store(true, Ordering::Relaxed);
        });
        let serving = async {
            match server.clone().serve((requests, stdout)).await {
                Ok(service) => service
                    .waiting()
                    .await
                    .map(drop)
                    .map_err(|error| failed(&error)),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(failed(&error)),
            }
        };
        let stopped = async {
            while !server.stopping.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let result = tokio::select! { result = serving => result, () = stopped => Ok(()) };
        server.stopping.store(true, Ordering::Relaxed);
        drop(server.working.write().await);
        result
    });
    // A read of stdin cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    result.and(unusable.map_or(Ok(()), |_| {
        Err(Error::new("the server had no store to serve"))
    }))
}

impl Server {
    fn open(&self) -> Result<Workspace> {
        self.environment.open_or_create().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(error.to_string()).with_hint(
                "in the client's entry for this server, put \"--store\", \"/absolute/folder\" in `args`, or set FGDB_STORE in `env`",
            ),
            _ => error,
        })
    }

    /// Does blocking work on a thread, with a connection of its own, and relays its progress.
    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        work: impl FnOnce(Result<Workspace>, &Watcher) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (sender, mut reports) = mpsc::channel(4);
        let (server, token) = (self.clone(), context.ct.clone());
        let working = Arc::clone(&self.working).read_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let _working = working;
            let stopping = Arc::clone(&server.stopping);
            work(
                server.open(),
                &Watcher::new(
                    sender,
                    Box::new(move || token.is_cancelled() || stopping.load(Ordering::Relaxed)),
                ),
            )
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
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_resources()
                .build(),
        )
        .with_server_info(Implementation::new("fgdb", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            catalog::entries()
                .into_iter()
                .map(|entry| entry.tool)
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = catalog::entries()
            .into_iter()
            .find(|entry| entry.tool.name == request.name)
        else {
            return Err(ErrorData::invalid_params(
                format!("unknown tool `{:.100}`", request.name),
                None,
            ));
        };
        let call = move |workspace: Result<Workspace>, watcher: &Watcher| {
            let arguments =
                arguments::Arguments::new(request.arguments.unwrap_or_default(), &entry.tool);
            reply::result(
                arguments.and_then(|arguments| (entry.call)(&workspace?, &arguments, watcher)),
            )
        };
        Ok(self.work(&context, call).await?.into())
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
        let read = move |workspace: Result<Workspace>, watcher: &Watcher| {
            resources::read(&workspace?, &request.uri, watcher)
        };
        match self.work(&context, read).await? {
            Ok(contents) => Ok(ReadResourceResult::new(contents).into()),
            Err(resources::Failure::Unknown(message)) => {
                Err(ErrorData::resource_not_found(reply::clip(&message), None))
            }
            Err(resources::Failure::Other(message)) => {
                Err(ErrorData::internal_error(reply::clip(&message), None))
            }
        }
    }
}
