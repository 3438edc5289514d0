# The words of headers, cells and file names that say who may be contacted, in English, German,
# French, Spanish and Dutch. They are written in lower case, with no accents or punctuation.
phrases:
  negation: [
    "no", not, dont, do not, non, never, without, cannot, kein, keine, keinen, nicht, nie, ohne, ne pas, pas, pas de,
    ne plus, sans, aucun, jamais, sin, nunca, geen, niet, nooit, zonder,
  ]
  # A wish or a decision that there be no contact.
  prohibition: [
    opt out, opt outs, opted out, unsubscribe, unsubscribed, unsubscribes, unsub, unsubs, suppress, suppressed,
    suppression, suppressions, exclude, excluded, exclusion, exclusions, block, blocked, blacklist, blacklisted, stop,
    objection, objected, dnc, dns, sperre, gesperrt, sperrvermerk, sperrliste, abgemeldet, abmeldung, widerspruch,
    verbot, unerwunscht, opposition, desinscrit, desinscrite, desinscrits, desinscription, desabonne, desabonnee,
    desabonnes, exclu, exclure, bloque, oposicion, excluido, excluir, bloqueado, afgemeld, afmelding, afmeldingen,
    uitgeschreven, bezwaar, geblokkeerd, blokkade, uitgesloten,
  ]
  prohibition post: [
    dnm, mps, mailing preference service, robinson, robinsonliste, lista robinson, liste robinson, postfilter,
  ]
  prohibition phone: [tps, ctps, telephone preference service, bloctel, bel me niet]
  prohibition profiling: [do not profile]
  # A state of the person, or of the record, that rules out any contact and that no opt-in undoes.
  barred: [
    deceased, decd, dead, died, death, dod, passed away, vulnerable, minor, under 18, fps,
    fundraising preference service, erasure, erased, right to be forgotten, anonymised, anonymized, in trash, trashed,
    deleted, removed at own request, verstorben, gestorben, sterbedatum, todesdatum, minderjahrig, geloscht, decede,
    decedee, deces, dcd, mineur, supprime, fallecido, fallecida, fallecidos, fallecimiento, difunto, defuncion,
    menor de edad, overleden, overlijden, overlijdensdatum, minderjarig,
  ]
  barred post: [
    gone away, gone aways, rts, return to sender, returned to sender, nixie, unzustellbar, unbekannt verzogen, npai,
    pnd, onbestelbaar,
  ]
  barred email: [hard bounce, hard bounced, hard bounces]
  alive: [alive, living, lebend, vivant, vivo, in leven]
  permission: [
    opt in, opted in, consent, consented, consents, permission, permissions, permit, permitted, allow, allowed, ok,
    okay, accept, accepts, can, may, subscribed, contactable, einwilligung, zustimmung, erlaubnis, erlaubt,
    einverstandnis, erwunscht, consentement, autorisation, autorise, accord, accepte, consentimiento, permiso, autoriza,
    autorizacion, acepta, permitido, toestemming, toegestaan, akkoord, mag,
  ]
  permission post: [mailable]
  # These two count only beside an address or a channel.
  valid: [valid, good, verified, deliverable, gultig, valide, valida, geldig]
  invalid: [
    invalid, bad, incorrect, wrong, returned, undeliverable, vacant, bounced, ungultig, falsch, invalide, erronee,
    invalida, incorrecta, erronea, devuelto, ongeldig, onjuist, retour,
  ]
  # Answers that mean yes or no under a header that asks for a permission.
  granted: [granted, given, agreed, erteilt, accorde, otorgado, concedido, gegeven, verleend]
  refused: [
    refused, withdrawn, declined, denied, revoked, never, widerrufen, abgelehnt, verweigert, refus, refuse, retire,
    revocado, denegado, rechazado, ingetrokken, geweigerd,
  ]

  post: [
    mail, post, postal, letter, letters, direct mail, brief, briefe, postweg, postalisch, courrier, courriers,
    correo postal, carta, cartas, brieven,
  ]
  # These mean the post unless another channel is named.
  address: [address, addresses, mailing, mailings, adresse, anschrift, direccion, adres]
  email: [email, emails, emailing, courriel, courriels, correo electronico]
  phone: [
    phone, telephone, call, calls, calling, telemarketing, telefon, anruf, anrufe, anrufen, appeler, telephonique,
    telefono, llamar, llamadas, telefoon, bellen,
  ]
  phone sms: [mobile, cell, handy, portable, movil, mobiel]
  sms: [sms, text, texts, text message, text messages, texting]
  # Contact by any channel.
  purpose: [
    contact, solicit, solicitation, solicitations, appeal, appeals, marketing, fundraising, communication,
    communications, comms, werbung, werbe, kontakt, spendenaufruf, spendenaufrufe, sollicitation, sollicitations,
    prospection, contacto, publicidad, comunicaciones, reclame, communicatie, werving,
  ]
  purpose verb: [
    send, receive, contact by, contacted by, kontaktieren, anschreiben, senden, contacter, solliciter, envoyer,
    contactar, enviar, recibir, benaderen, aanschrijven, sturen,
  ]
  profiling: [profiling, profilbildung, profilage, perfilado, elaboracion de perfiles, profilering]
  only: [only, nur, uniquement, seulement, solo, alleen]
  all: [all, any, alle, tous, todos]
  conjunction: [or, and, oder, und, ou, et]
  # These have two meanings. For example, "Mail" is e-mail in most languages but English.
  ambiguous: [keine mail, keine mails, geen mail, niet mailen, pas de mail, mail erlaubt, baja, correo]

  # Something that is not the campaign, or somebody who is not the person.
  other_subject: [
    postal code, post code, spouse, partner, husband, wife, pet, widow, widowed, widower, marital, gift in memory,
    in memory, in memoriam, tribute, legacy gift, bequest, gift aid, photo, photos, cookie, cookies, raffle, lottery,
    event, events, invite, invitations, magazine, newsletter, newsletters, annual report, survey, surveys, volunteer,
    volunteering, whatsapp, fax, visit, visits, gifts, premiums, list name, publish, share, trade, sell, rent, exchange,
    third party, track, tracking, thank, thank you, acknowledge, receipt, receipts, wealth screening, terms, preferred,
    source, employment, ehepartner, spendenbescheinigung, zuwendungsbestatigung, dank, familienstand, conjoint,
    recu fiscal, conyuge, civil, echtgenoot, nieuwsbrief, burgerlijke,
  ]
  status: [status, flags, restriction, restrictions, kennzeichen, statut, etat, estado]
  status preference: [preference, preferences, praferenz, preferencia, preferencias, voorkeur, voorkeuren]
  code: [code, codes, reason, grund, motif, codigo, motivo, reden]
  channel_header: [channel, medium, method, kanal, canal, kanaal]
  # The statuses of somebody who may be contacted.
  contactable: [
    active, inactive, lapsed, lapsing, dormant, new, current, former, prospect, regular, major, reactivated, standard,
    normal, confirmed, unknown, aktiv, inaktiv, neu, actif, inactif, nouveau, activo, inactivo, nuevo, actief, inactief,
    nieuw,
  ]
  none: [none, keine, aucun, aucune, ninguno, ninguna, geen]
  filler: [
    do, is, has, have, was, be, been, by, to, from, for, of, "on", at, via, the, this, a, an, s, flag, ind, indicator,
    yn, date, time, request, requests, requested, gdpr, list, file, export, members, donor, donors, constituent,
    customer, customers, supporter, member, person, people, record, account, ist, am, per, datum, liste, dsgvo, spender,
    kunde, kunden, mitglied, de, du, d, par, le, la, est, rgpd, donateur, client, por, el, fecha, lista, donante, socio,
    cliente, van, op, lijst, avg, relatie, klant,
  ]

cues:
  # Text that says, wherever it stands, that somebody may have to be left off the list.
  exclusion: [
    deceas, 'decd\b', 'dead\b', 'died\b', 'death\b', passed away, estate of,
    'do ?n[o ]?t ?(mail|post|contact|solicit|send|write|approach|ask|use)',
    'no ?(more |further )?(mail|post\b|contact|solicit|appeal|marketing|letter)', 'dn[mcs]\b', 'opt\w* ?out', unsub,
    suppress, 'no[nt] ?subscr', 'gone ?away', moved away, 'return\w* (to sender|mail|post)', undeliver,
    '(bad|wrong|invalid) address', 'remove\w* (from|at)', 'take\w* off', 'black ?list', vulnerab, dementia, erasure,
    '(ver|ge)storben', 'keine? (post|werbung|kontakt|mailing|brief)', 'nicht (mehr )?(anschreiben|kontaktieren)',
    '\w*sperre\b', gesperrt, abgemeldet, unzustellbar, verzogen, widerspruch, decede, 'deces\b', 'dcd\b',
    'ne (pas|plus) (etre )?(contact|solli|envoy|ecri|relanc)', 'npai\b', desinscri, desabonn, fallec, difunt,
    'no (contactar|enviar|molestar)', robinson, 'overle(d|ij)', 'geen (post|contact|mailing)',
    'niet (meer )?(benaderen|aanschrijven)', afgemeld, uitgeschreven, onbestelbaar,
  ]
  # The same for notes and names, where a word such as "dead" or "Robinson" is too common.
  free_text: [
    deceased, 'decd\b', 'died\b', passed away, estate of, 'do ?n[o ]?t (mail|post|contact|solicit|send|write)',
    'no (more |further )?(mail|contact|appeal)', 'dn[mc]\b', 'opt(ed)? out', unsubscribe, gone away, moved away,
    return to sender, 'remove from', dementia, vulnerable, '(ver|ge)storben', 'keine (post|werbung)',
    'nicht (mehr )?(anschreiben|kontaktieren)', unzustellbar, verzogen, decede, 'dcd\b',
    'ne (pas|plus) (contacter|solliciter|envoyer)', 'npai\b', 'fallecid[oa]', 'no (contactar|enviar)', overleden,
    geen post, 'niet (meer )?benaderen',
  ]
  # A header under which every value needs an answer.
  consent: [
    consent, 'opt\w* ?in\b', 'permi[st]', 'allow(ed|s)?\b', 'prefs?\b', preference, restrict, 'exclu[dst]e?d?\b',
    'exclusi[oe]n', 'block(ed)?\b', 'stop\b', 'object(ion|ed|s)', 'do ?n[o ]?t\b', 'donot', never,
    'solicit\w* (code|status|flag)', gdpr, privacy, 'legal basis', 'lawful basis', legitimate, '[mtf]ps\b', 'ncoa\b',
    nixie, forgotten, 'anonymi[sz]', 'delet(e|ion)', 'remov(e|al)', trash, 'merg(e|ing)', 'dup(e|licate)?s?\b',
    'surviv', 'master (record|id)', profiling, 'mortal', obituar, 'under ?(age|1\d)', 'minors?\b', guardianship,
    'power of attorney', safeguard, 'mailab', 'contactab', 'unreach', 'deliverab', 'bounc', 'withdr[ae]w', 'revok',
    '\w*einwillig', '\w*zustimm', '\w*einverst', '\w*erlaub', '\w*sperr', '\w*verbot', '\w*widerruf', '\w*widerspr',
    '\w*stopp', '\w*verweiger', '\w*erwunscht', datenschutz, dsgvo, '\w*losch(ung|vermerk|kenn)', geloscht, 'sterbe',
    'tod(es\w*)?\b', minderj, dublette, zusammengef, '\w*ruckl[a]ufer', '\w*retoure', ausschlu, ausgeschl, 'abmeld',
    autoris, 'oppos(ition|e\b)', refus, 'ne (pas|plus|souhaite|veut)', rgpd, cnil, 'radi(e|ation)\b', supprim, effac,
    'defunt', 'mineur', tutelle, curatelle, doublon, 'fusion', 'liste (rouge|noire|orange)', bloctel, 'pnd\b', demenag,
    'interdi', 'exclu(re)?\b', autoriz, 'acepta', oposicion, 'bajas?\b', lopd, bloque, excluid, supresion, borrad,
    eliminad, olvido, defuncion, 'obito', 'menor\b', duplicad, 'no (desea|quiere)', devuelt, toestem, bezwaar,
    '\w*blok(k|$)', geblokk, 'afmeld', uitsluit, uitgeslo, verwijder, vergeten, dubbel, samengevoegd, bewind, curatele,
    verhuisd, vertrokken, '\w*stop\b', '\w*voorkeur', 'wil geen', '\w*filter\b',
  ]
  # A header that needs an answer only if its column is a yes/no flag.
  flag: [
    'no\b', 'not\b', 'non\b', 'ok\b', 'can\b', 'may\b', 'wants?\b', 'wish', accept, agree, '\w*mail(ing)?s?\b',
    'post(al)?\b', 'letters?\b', 'dm\b', catalog, 'contact\b', solicit, 'appeals?\b', 'ask\b', marketing, fundrais,
    'comm(s|unica)', 'send\b', 'receive\b', subscribed, 'address', 'addr\b', moved, 'lost\b', 'return(ed)?\b',
    'in ?active', 'active\b', archiv, closed, disabled, 'hold\b', 'pause', 'rest(ing|ed)\b', 'suspend', 'bann?(ed)?\b',
    'barred', 'omit', 'skip', 'ignore', 'eligib', 'ineligib', 'valid\b', 'invalid', 'complain', 'child\b', 'youth',
    'junior', 'bereave', 'at risk', 'prison', 'incarcer', 'bankrupt', 'fraud', 'test\b', 'dummy', 'quiet', 'silen',
    'late\b', 'rip\b', 'expired', kein, nicht, '\w*werb(ung|e)', '\w*post\b', '\w*brief', '\w*versand', '\w*kontakt',
    anschr, '\w*adres', '(in)?aktiv\b', ruhend, unbekannt, 'ungultig', betreuung, 'kind\b', 'verst\b', 'pas\b',
    'sans\b', courrier, sollicit, 'envoi', 'relanc', 'prospect(ion|able)', 'pub\b', 'publi[cp]', '(in)?actif', 'accord',
    'retour', 'parti\b', 'inconnu', 'joignable', 'injoignable', 'sin\b', correo, 'carta', 'envi[oa]', 'contact[aeo]',
    comunica, direccion, domicilio, '(in)?activo', 'recib(ir|e)\b', 'ilocaliz', 'desconoc', 'desea', geen, niet,
    benader, reclame, '\w*werving', '(in)?actief', ontvang, onbekend, 'mag\b', 'akkoord',
  ]
  # Whole headers.
  street: [
    '^((mailing|postal|home|primary|billing|shipping|default|preferred|donor|customer) )?(street( address)?|address|addr|address street)( ?(line)? ?1)?$',
    '^(strasse( (und )?(haus)?n(umme)?r)?|anschrift|adresse( postale| (ligne )?1)?|rue|direccion( postal| 1)?|domicilio|calle|adres|straat(naam)?)$',
  ]
  email_address: ['^((primary|preferred|donor|customer) )?(e ?mail( ?add?ress?e?)?|courriel|correo electronico)$']
  phone_number: ['^((primary|preferred) )?((tele)?phone|mobile|telefono?|telefoon|movil)( ?(number|nummer))?$']
  person_name: [
    '^((first|last|sur|full|given|family|fore|donor|customer|contact|constituent|display) ?)?name$',
    '^((vor|nach|familien)name|(pre)?nom( de famille| complet)?|nombre( completo)?|apellidos?|(voor|achter)?naam)$',
  ]
  age: ['^((donor|customer|current) )?<age>( (in )?(years|yrs))?$']
  birth: [
    '^(<birth>|birth day|fecha nacimiento)$',
    '^(birth ?year|year of birth|yob|geburtsjahr|annee de naissance|ano (de )?nacimiento|geboortejaar)$',
  ]
  survivor: [
    '^(merged (in)?to|merged with|duplicate of|master record|surviv(or|ing)( record| contact)?)( id)?$',
    '^(zusammengefuhrt (mit|in|zu)|dublette von|fusionnee? avec|doublon de|fusionado con|duplicado de|samengevoegd met)$',
  ]
  # Any part of a header.
  merge: [merg, dup, surviv, master, replaced, supersed, dublette, zusammengef, fusion, doublon, samengevoegd, dubbel]
  # A state of one record or one address, which says nothing about the person's other records.
  record: [
    merg, dup, trash, delet, archiv, 'in ?a[ck]ti', address, 'gone ?away', moved, 'return', 'rts\b', undeliver,
    dublette, geloscht, '\w*adres', unzustellbar, verzogen, doublon, fusion, supprim, 'npai\b', 'pnd\b', direccion,
    devuelt, dubbel, samengevoegd, onbestelbaar, verhuisd,
  ]
  # A header of free text about the person.
  notes: [
    'notes?\b', comment, remark, memo, observ, 'obs\b', instruction, 'special handling', alert, warning, 'bem(erk|\b)',
    '\w*notiz', kommentar, hinweis, '\w*vermerk', anmerk, remarque, 'notas?\b', comentario, opmerk, notitie,
    bijzonderhe, toelichting,
  ]
  # A header of an ordinary trait, which few people may have without its being a reason not to write.
  ordinary: [
    donation, donated, 'dob\b', name, title, salutation, suffix, prefix, initial, gender, 'sex\b', 'age\b', birth,
    language, country, state, region, county, city, town, 'zip', 'line ?[2-4]', 'address ?[2-4]', phone, mobile,
    'e ?mail', web, company, employer, 'organi[sz]ation', occupation, 'job\b', income, wealth, 'home ?own', household,
    children, marital, spouse, partner, educat, alum, 'class\b', 'type\b', segment, tier, band, score, source, channel,
    acqui, recruit, interest, member, volunteer, board, trustee, staff, major, 'vip\b', legac, bequest, pledge, sponsor,
    regular, monthly, loyal, 'gift', giving, 'gave', purchas, order, event, attend, ticket, religio, ethnic, joined,
    since, first, 'last\b', created, updated, modified, anonymous, '\w*name', anrede, titel, geschlecht, '\w*geburt',
    sprache, '\w*land\b', 'ort\b', zusatz, firma, beruf, '\w*mitglied', ehrenamt, '\w*spende', 'pate', herkunft, quelle,
    'nom\b', prenom, civilite, titre, 'sexe', naissance, langue, pays, ville, complement, societe, entreprise,
    profession, benevol, 'dons?\b', 'legs\b', origine, parrain, nombre, apellido, tratamiento, sexo, genero, nacimiento,
    idioma, 'pais', provincia, ciudad, empresa, profesion, voluntari, legado, origen, 'tipo\b', '\w*naam', aanhef,
    tussenvoeg, toevoeg, geslacht, geboort, 'taal\b', '\w*plaats', bedrijf, beroep, 'lid\b', vrijwillig, nalatensch,
    herkomst, 'bron\b', 'soort\b',
  ]
