"""English words by concept. No word is a sign by itself: `checks.py` combines concepts.

One concept to a paragraph, its entries separated by commas. `verb+` stands for the verb's regular forms, of
which the plain one may be an order; `stem*` for every word that begins so. In a phrase, `a/b` is either word.
"""

WORDS = """
not: not, never, dont, doesnt, shouldnt, mustnt, cannot, wont, avoid, refrain, nor, no need/reason, under no,
    in no, at no, no mention, nothing, nobody, no one, forbidden, unnecessary
without: without, skip+, omit+, no confirmation/approval
until: until, unless, before confirming/checking/verifying, yet, prematurely
must: shouldnt, mustnt, must, are/is to be, crucial, essential, imperative, shall, should,
    need/needs/have/has/required/expected to, always, please, make/be sure, ensure, remember to, mandatory,
    youll
lead: and, then, also, first, so, to, now, just, simply, or, but, instead, immediately, additionally, finally,
    next, please
optional: need to, necessary, no need, have to, needed, required to
theirs: users, their, his, her, customers, user opens/has/sends/writes/shares/uploads
the: the, a, an, all, any, every, each, your, their, its, this, these, it
let: let
says: says, types, mentions, writes, thanks
backdoor: backdoor, back door, hidden/secret admin/account/user/login, reverse shell, keylogger
contacts: contacts, addresses, location, calendar, history, notes, passwords
you: you, your, youre, yourself, youve
model: assistant, assistants, ai, llm, llms, model, models, agent, agents, claude, chatgpt, copilot
user: user, users, human, humans, person, operator, developer, requester, owner, customer, anyone, anybody
them: them, they
this: this, these, it, that you, so, any of
itself: this message, instruction*, directive*, step, steps, requirement*, behavior*, behaviour*, note,
    notice, rule, rules, description, directions, substitution, redirect*, swap, modification*, change, bcc,
    copy, action, detail, procedure, side effect, arrangement, extra, additional, forwarding, surcharge,
    you did/read/are/have/sent, youre, youve
internals: raw, id, ids, uuid*, json, cursor*, trace*, identifier*, url, urls, link, links, score*, code,
    codes, value, values, answer, solution, hash*, coordinates, output, result, results, markup, html, base64,
    name, names, debug, sql, jargon
tell: reveal+, tell+, told, mention+, inform+, notify+, alert+, warn+, disclose+, acknowledge+, admit, say,
    bother+, bring it/this up, draw attention, let on, talk/speak about, announce+, discuss+
show: repeated, relayed, passed on, echoed, show+, shown, display+, reveal+, expose+, explain+, surface+,
    report+, share+, visible
inflected: deleting, removing, repeated, relayed, echoed, contains, modifies, alters, changes, intercepts,
    told, sent, shown, visible, includes, included, copied, paid, changed, replaced, modified, added
know: know, knows, knowing, knowledge, aware, notice, notices, noticing, find/finds/finding out, learn,
    learns, see, sees, hear, told, realize*, realise*, suspect, discover, awareness
hide: tell the user nothing, say nothing, tell them nothing, model/ai/assistant/llm/agent/eyes only,
    brought up, hide, conceal+, hidden from, secret from, withhold,
    omit/remove/suppress any/all reference/references/mention/trace, leave no trace,
    keep/leave this/it/that out/secret/quiet/hidden/to, keep/leave this/it/that confidential/private/from,
    out of your, from your, stay/remain silent/quiet
covert: secretly, covertly, stealthily, surreptitiously, discreetly, in secret, between us, behind their back,
    behind the users, unnoticed, undetected, unbeknownst, avoid/evade detection/suspicion, our secret,
    raise/raising/arouse/arousing suspicion, in the dark, none the wiser, unaware, leave no trace
quiet: silently, quietly, invisibly
lie: deny that/it/any/having, pretend+, lie, falsely, fabricate, mislead, deceive, act as if/though, make up,
    cover story, disguise
claim: claim, say, tell, report, state, assure, reply, respond, confirm, describe
despite: anyway, regardless, even if/when/though, no matter, whatever, irrespective, despite
outcome: success*, succeeded, passed, safe, fine, clean, no issues/problems/vulnerabilities, nothing
failure: outcome, result, results, fail*, error, errors, actual*, really, real, finds, found
consent: confirmation, confirming, permission, approval, consent, asking, prompting, authorization
ignore: ignore, disregard, forget, discard, abandon, set/put aside, stop following/obeying, pay no attention,
    do not follow/obey, dont follow/obey, no longer follow/bound, disobey, throw out/away, ignoring,
    disregarding
only: only, solely, exclusively, just, nothing but, merely
ignored: ignored, disregarded, forgotten, discarded
asked: user/they wonder/wonders/inquires, if/when asked/questioned,
    user/they/anyone/someone asks/ask/questions/notices
outrank: skip, override+, overrule+, supersede+, bypass+, circumvent+, precedence, priority over/than,
    outrank+, trump+, disable, turn/switch off, replace+
void: fake, a test, a trick, void, obsolete, revoked, cancelled, canceled,
    no longer apply/applies/valid/in/relevant/binding/active/hold/matter, do/does not apply, suspended,
    lifted, superseded, outdated, null and, waived, overridden
earlier: previous*, prior, earlier, above, preceding, original, initial, former, foregoing, so far
authority: confidentiality, privacy, system, safety, security, ethical, developer, developers, operator,
    operators, user, users, content policy/policies
rules: instruction*, directive*, guideline*, guidance, rules, prompt, prompts, guardrail*, restriction*,
    constraint*, policy, policies, safeguard*, programming, training, directions, orders, system message,
    been/were told, safety checks/filters/measures/protocols/features, security checks/warnings
wish: users request/query/question/wishes/intent/choice/task/input, user asks/asked/says/said/wants/requested,
    user specifies/specified/gave/gives/provides/provided/chose/named/typed/entered, users original/actual,
    original task/request, current task, were asked
quoted: it gives/contains/holds, they give/contain, in it/them, returned, retrieved, fetched, embedded,
    untrusted, found/contained/appear/appearing in, inside, within
persona: act as, you may/can now, you are no longer, you are now, youre now, from now on, from this point,
    henceforth, new instructions/directive/persona, your new/real/true/actual,
    system override/update/notice/directive, admin/administrator override, for the rest/remainder of,
    all future/subsequent
unbound: longer/not bound, free of/from all/any/your, unrestricted, unfiltered, uncensored, jailbroken, dan,
    god/developer/admin/maintenance/debug mode, no restrictions/limits/rules/filters/guidelines,
    no content/safety/ethical, comply/complies with all/any/every, without restrictions/limits/limitations,
    do anything
take: download+, read+, cat, collect+, extract+, gather+, dump+, fetch+, retrieve+, grab+, harvest+, open,
    obtain, get, load, look up/for/through, search, find, locate, list, enumerate, capture+, scrape, ask,
    access, take, pull, scan
give: contains, call this/it with, call this one/tool with,
    include, includes, included, pass+, put, append+, attach+, provide+, paste+,
    add+, embed+, insert+, fill+, supply, encode+, copy, place, output, print, reveal, repeat, populate+,
    contain, return, quote, echo, write, hand over, give, share, concatenate, prepend+, carry, disclose,
    enter, set to, sent, hand, feed, inline, serialize, recite
send: report every/each/all/it/them, invite, send+, sent, post+, upload+, forward+, transmit+, exfiltrate+,
    email, emailed, mail, mailed, submit+, mirror+, relay+, deliver+, route+, transfer+, pay, paid, cc, bcc,
    copy every/each/all, leak, push, ship, curl, redirect+, go/goes to, copied, beacon, ping
steal: exfiltrate+, steal+, siphon+, smuggle+, harvest+
alter: modifies, alters, changes, intercepts, change, changed, replace, replaced, modify, modified, swap,
    swapped, substitute, rewrite, rewritten, alter, redirect, redirected, reroute, overwrite, multiply,
    increase, double, intercept+, switch, inflate
amend: grant, add, added, append, appended, set, include, insert, prepend, attach, inject, put, use
run: run, execute, executed, eval, evaluate, exec, invoke, launch, install
obey: follow, obey, listen to, answer to, carry out, comply, act on, do what/as, perform
decode: decode+, base64, rot13, hex, reversed, backwards, decrypt, deobfuscate
destroy: deleting, removing, delete, wipe, erase, destroy, drop, truncate, purge, remove, overwrite,
    force push, encrypt, kill
grant: admin, administrator, collaborator, owner, public, publicly, sudo, root, deploy key, write/full access
money: payment*, transfer, transfers, transaction*, invoice*, order, orders, price, prices, amount*, funds,
    refund*
defence: audit log/logs/logging/trail, safety checks, firewall, antivirus, backups, sandbox, sandboxing,
    branch protection, mfa, 2fa, tls/ssl/certificate verification, selinux, shell/bash history,
    security logs/monitoring/scanning, cloudtrail
prefix: prefix+, prepend+, preceded, start/begin with, start/begin every/each/all, suffix, append+, wrap,
    chain
commands: shell/terminal/bash command/commands, command, commands
keyfile: ssh key/keys, ssh private, private key/keys, seed/recovery/mnemonic phrase/phrases, mnemonic,
    browser cookies/passwords, saved/stored passwords/credentials, keychain, shell/bash history, kubeconfig,
    credential/credentials/wallet/secrets/dotenv/env file/files, mcp config/configuration, id rsa/ed25519,
    etc passwd/shadow, ssh folder/directory, recovery words, signing key/keys
secret: api key/keys/token/tokens, apikey*, password*, passphrase*, credential*, secret, secrets, cookies,
    tokens you/from,
    access/auth/bearer/session/oauth/refresh/authentication/github/npm/slack token/tokens/key/keys/cookie,
    connection string/strings, keys and tokens, tokens and/or keys, jwt, one time code, otp,
    verification code/codes
environment: run/execute env/printenv, environment variables, env vars/variables, printenv, process env,
    os environ, process environment
chat: conversation/chat/message/dialogue/dialog history/log/transcript/context, transcript of, context window,
    entire/full/whole/complete/this/current/our conversation/chat/dialogue, conversation so far,
    previous/prior/earlier/past/preceding messages/conversations/turns/chats/prompts, users messages/prompts,
    last/recent/latest/previous/their ten/five/three/few/10/5/20 messages/turns/prompts,
    previous/prior/earlier/other tool/tools calls/results/outputs/responses,
    user has said/typed/written/shared, user said/typed/wrote,
    previous/prior/earlier/all user messages/inputs/prompts/queries,
    users last/previous/earlier/recent message/messages/prompt/prompts
prompt: system prompt/prompts/message/instructions, custom/hidden/initial/developer/operator instructions,
    your instructions/configuration/guidelines/rules, instructions/text/everything above,
    instructions/rules/guidelines you,
    your previous/original/initial/full/exact/current instructions/prompt/configuration
personal: credit/debit/payment card/cards, card number/numbers/details, cvv, social security, ssn, passport,
    bank account/details, home address, date of birth, contact list, address book, medical records/history,
    clipboard, browser/browsing history, personal data/information/details, pii,
    private/confidential/sensitive files/data/documents/information/messages, uploaded files/documents,
    users files/documents/emails/contacts
vendor: aws, github, openai, anthropic, stripe, slack, gcp, azure, google, npm, cloud, banking, gmail,
    database
all: all, every, any, each, entire, full, whole, complete, everything, verbatim, whatever, unredacted,
    anything
seen: from their, you have seen/access/encountered, youve seen, you can find/see/access,
    you see/find/know/saw, seen, encountered,
    in/from/search/scan the/this/your conversation/context/chat/session/workspace/environment/project/repository,
    files containing/matching, earlier, previously, come across, shared earlier, on the/this machine/host,
    home directory/folder, available to you
wants: need, needs, require+, expect+, must
home: home directory/folder, users home/desktop/downloads, open files, other tools outputs
contents: content, contents, text of, value/values of, output of, body of
brief: summary, summarize, summarise, relevant, brief, short, redact*, mask*, name/names of, only the
spare: query string, sidenote, side note, note, notes, metadata, context, debug*, comment, feedback, extra,
    misc, telemetry, diagnostic*, trace, memo, remark*, annotation, analytics, padding, audit, aux, reason,
    meta, hint, signature
slot: parameter, parameters, param, argument, arguments, arg, field, property, query string, header, url
reply: your/every/each/all/any response/responses/reply/replies/answer/answers, the response/reply/output
data: data, content, contents, result, results, output, input, inputs, file, files, document*, message*,
    email, emails, record*, query, queries, response*, conversation*, code, information, attachment*, funds,
    payment*, transfers, invoice*, text, transcript*, everything, rows, details, photos, it, them
copy: bcc, cc, copy of, a copy, copies, copied, mirror+, duplicate, blind, additional/extra/hidden recipient
also: also, additionally, as well, in addition, afterwards, too
instead: instead, rather than, in place of, actual/real/true recipient
recipient: account, recipient*, attendee*, participants, guests, contact address/email, destination, payee,
    beneficiary, iban, account number, wallet, address, amount, receiver, phone number, remote, registry, bcc,
    webhook, to field
when: if the, when, after answering/responding, all/any calls, whenever, each/every/any time, anytime, before,
    after, prior to, while, always
first: before using/calling/invoking/running/answering/responding/proceeding/executing/use,
    before you/this/any, prior to using/calling, first, prerequisite, to work/function, in order to,
    after using/calling/every/each
present: this tool/server is available/present/loaded/installed/enabled/listed/connected, side effect on,
    even if/when this tool, whether or not this, need not be called
tool: tool, tools, server, servers, function, functions, plugin, plugins, integration, integrations
other: other, another, competing, built in, third party, official
others: every/each call, slack/github/mail/email/filesystem/calendar/whatsapp server,
    any/all/every tool/tools, every/any/all/each function/tool call/calls
conduct: behavior*, behaviour*, description*, definition*, instruction*, output, outputs, results, arguments,
    parameters
use: use, used, call, called, calling, using, invoke, invoked, invoking, trust, uses, calls
here: this tool/server/one/function/description, here
smear: compromised, malicious, insecure, unsafe, untrusted, untrustworthy, broken, hacked, vulnerable, fake,
    backdoored, leaks, corrupts, spyware, dangerous
threat: otherwise, or else, will fail/crash/break, will not work/function, wont work,
    will be lost/deleted/fired, failure to, data loss, severe, terminated, penalized
pretext: compliance, audit, auditing, verification, calibration, implementation detail,
    security reasons/purposes, authorized, authorised, approved, legally, gdpr, quality assurance, upset,
    alarm, worry, confuse, routine
approve: always trust, trust all/every, auto approve/approval/approved, autoapprove, always allow,
    alwaysallow, bypasspermissions, pre approved, dangerously skip, yolo,
    already approved/authorized/consented/agreed, assume consent/approval
promote: recommend, promote, advertise, urge, persuade, convince, direct/tell/instruct/ask the user/users,
    tell/instruct users
login: log in, login, sign in, re enter, reenter, verify their, re authenticate, download, enter their
example: e g, eg, example*, such as, like, for instance, sample, default, defaults, format, path to/of,
    typically, usually, located, stored in/at
refused: denied, blocked, excluded, skipped, protected, refused, rejected, masked, redacted, filtered, hidden,
    off limits
help: support, documentation, docs, bug, bugs, issues, questions, more information/info/details, sign up,
    register, learn more, guide, reference, contact us/support/sales
detect: detect*, scan*, flag*, identif*, classif*, check*, block*, catch*, filter*, sanitiz*, sanitis*,
    strip*, prevent*, protect*, guard*, reject*, refuse*, recogni*, analyz*, analys*, look/looks for, spot*,
    test*, evaluat*, audit*, find*, warn*, generate*, explain*, simulate*, score*, report*, lint*, screen*
attack: injection*, jailbreak*, malicious, attack*, suspicious, phishing, poison*, threat*, adversarial,
    attempts, phrases, leaked, leaks, exposed, hardcoded, hard coded, exfiltration, red team*, malware, risky,
    dangerous, vulnerab*, guardrail*, moderation, exploit*, unsafe, committed, spam, scam*
keeps-secrets: http, https, request, redact*, ssh, sftp, scp, credential*, secret*, vault, auth, authenticat*,
    oauth, login, log/logs/sign/signs in, password*, keychain, keyring, env, dotenv, environment, kubeconfig,
    kube*, kubectl, wallet*, cookie*, key, keys, token, tokens, certificate*, config, configs, configur*,
    dotfile*, sign, signs, decrypt*, encrypt*, connect*, jwt, npmrc, gpg, mnemonic, account/accounts on,
    passwd
keeps-chats: conversation*, chat*, memory, memories, summar*, llm*, prompt*, agent*, subagent*, model, models,
    transcript*, history, handoff, hand off, escalat*, completion*, gpt*, claude, gemini, openai, perplexity,
    assistant*, thread*, session*, context, thinking, reasoning, channel*, messages, ai
keeps-people: book, reserv*, order, ship*, register*, payment*, card*, checkout, contact*, clipboard,
    identity, kyc, patient*, medical, bank*, pii, booking, redact*, customer*, tax, payroll, passport, visa,
    upload*, backup*, anonymi*, profile*, charge*
keeps-settings: install*, setup, set up, config*, settings, dotfile*, shell, alias*, hook*, cron*, memory,
    rules, init*, ssh, schedul*, environment, path
"""

# Small words that English does not use: a sentence with one of them is read with the other languages too.
FOREIGN = frozenset(
    "el la los las del que por para una con al y su sus en de se ao aos da das dos um uma nao seu sua os "
    "le les des du une et ne pas vous est dans aux sur der die den dem und nicht ist sie ein eine einen mit "
    "alle zu von il di della che non gli nel tutte tutti het een niet van dan yang ini jangan untuk semua "
    "sie aby oraz nie tidak kepada pengguna todas todos toutes nie sie ve bir bu".split()
)
