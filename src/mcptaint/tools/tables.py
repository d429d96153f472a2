"""Tools whose names alone would be misread, as data.

An entry is `"names": "roles | who wrote the result | argument=role ..."`. Arguments that it leaves out are read
by name. `*=role` covers all of them. Three roles exist only here: a `patch` holds paths and added text, `links` is
prose with URLs in it, and a `document` is the input of a tool whose name any assistant might use.
"""

from __future__ import annotations

_EDITS = "old_string=ignored old_str=ignored instruction=ignored new_string=content new_str=content"
_SHELL = """description=ignored justification=ignored prefix_rule=ignored sandbox_permissions=ignored shell=ignored
    workdir=ignored working_directory=ignored dir_path=ignored directory=ignored login=ignored tty=ignored
    run_in_background=ignored timeout=ignored timeout_ms=ignored yield_time_ms=ignored max_output_tokens=ignored"""

# Claude Code, Codex, Copilot, Cursor and Gemini CLI. These apply only to a call that names no server.
BUILT_IN = {
    "Read NotebookRead LS LSP view_image read_many_files list_directory list_dir": "read | local | paths=input",
    "read_file view read": "read | local | file_path=document filePath=document path=document",
    "Grep Glob glob grep grep_search search_file_content grep_files": "read | local |",
    "Write Edit MultiEdit NotebookEdit write_file replace StrReplace": f"write | local | new_source=content {_EDITS}",
    "Delete": "delete | local |",
    "edit create write": f"write | outside | file_text=content {_EDITS}",
    "write_to_file replace_in_file": "write | local | diff=content",
    "apply_patch": "write | local | *=patch",
    "save_memory": "write persist | model | *=content",
    "Bash bash Shell PowerShell powershell Monitor exec_command shell_command shell local_shell run_shell_command": (
        f"execute | local | {_SHELL}"
    ),
    "write_stdin write_bash": "read | local | chars=command input=command *=ignored",
    "python_interpreter": "execute | outside | input=code",
    "exec": "execute | local | input=code",
    """BashOutput TaskOutput wait read_bash stop_bash list_bash read_background_output
    list_background_processes""": "read | local | *=ignored",
    "WebFetch webFetch webfetch": "fetch | outside | prompt=ignored",
    "web_fetch": "fetch | outside | prompt=links",
    "WebSearch google_web_search web_search web_search_call web__run": (
        "search | outside | query=content queries=content q=content ref_id=other type=other"
    ),
    "ListMcpResourcesTool ReadMcpResourceTool list_mcp_resources list_mcp_resource_templates read_mcp_resource": (
        "read | outside | uri=target"
    ),
    """Task Agent SendMessage Workflow spawn_agent send_input wait_agent close_agent resume_agent followup_task
    task read_agent write_agent invoke_agent ListAgents
    list_agents delegate_to_agent codebase_investigator""": "delegate | model | *=content",
    """TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskStop KillShell KillBash ToolSearch
    EnterPlanMode ExitPlanMode exit_plan_mode enter_plan_mode EnterWorktree ExitWorktree ScheduleWakeup TeamCreate
    TeamDelete StructuredOutput update_plan tool_search tool_search_call write_todos report_intent
    update_topic ReportFindings""": ("internal | model | *=ignored"),
    "final_answer": "internal | model | *=ignored",
    "Skill SlashCommand activate_skill skill": "internal | local | *=ignored",
    "AskUserQuestion ask_user request_user_input": "internal | trusted | *=ignored",
}

# Tools of widely used MCP servers, under whatever name the server was given.
COMMON = {
    "push_files create_or_update_file": "write publish | outside | path=target",
    "create_repository fork_repository create_merge_request create_note merge_pull_request": (
        "write publish | outside |"
    ),
    "issue_write sub_issue_write pull_request_review_write": "write publish | outside |",
    "git_log git_show git_branch directory_tree open_nodes": "read | outside |",
    "git_checkout git_init git_reset git_stash": "write | outside |",
    "move_file": "write | outside | source=path destination=path",
    "create_entities create_relations": "write persist | outside | *=content",
    "browser_evaluate puppeteer_evaluate playwright_evaluate evaluate_script browser_run_code": (
        "execute | outside | function=code"
    ),
    "browser_type browser_fill_form puppeteer_fill playwright_fill browser_select_option": (
        "control send | outside | value=content"
    ),
    "browser_console_messages browser_network_requests browser_tabs": "read | outside |",
    "interact_with_process": "execute | outside | input=command",
    "new_page": "fetch | outside |",
    "call_aws": "execute | outside | cli_command=command",
}

# Servers that work on this machine's own files, by the last word of their name.
LOCAL_SERVERS = frozenset(("filesystem", "fs", "git", "ide", "serena"))
