# Keyword lists, by topic. A saved model stores its own copy of the lists for cells, so editing them
# here never changes its scores.

# Cell values, matched whole and in upper case.
missing: [
  "?", ., "-", "--", –, —, NA, N/A, N.A., "#N/A", <NA>, NAN, NAT, "NULL", NONE, INF, -INF, INFINITY,
  -INFINITY, \N, "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", 0000-00-00, "0000-00-00 00:00:00",
  00/00/0000, 00.00.0000, 00/01/1900, 00.01.1900, 1/0/1900,
]
# Sentinels, which mean a missing value where they are outliers in their column.
missing_numbers: [-99, -999, -9999, -99999, 999, 9999, 99999, 999999]
yes: [Y, YES, T, TRUE, 1, 1.0, "1,0", 1.00, +1, JA, WAHR, OUI, VRAI, SI, SÍ, Sí, VERDADERO, WAAR]
no: [N, NO, F, FALSE, 0, 0.0, "0,0", 0.00, -1, -1.0, NEIN, FALSCH, NON, FAUX, FALSO, NEE, ONWAAR]
# Regular expressions for the word that starts or ends the label of a report's subtotal, and for the
# word between it and the group's name.
subtotal_label: [
  '(?:grand |sub[- ]?|sous[- ])?tota(?:ls?|les|ux)', sum, '(?:zwischen|gesamt|end)?summe', '(?:ins)?gesamt',
  '(?:teil|gesamt)?ergebnis', somme, suma, '(?:sub|eind)?totaal',
]
subtotal_preposition: [for, für, pour, para, voor]

# Phrases, matched as whole words in a cell or a header, ignoring case, accents and punctuation.
# A phrase that starts with = must match the whole text, and * matches any word characters.
negation: [not, non, no, never, nicht, kein, keine, pas, sans, sin, niet, geen]
death: [
  deceas*, decd, dcsd, dead, death*, died, dod, passed away, estate of, verstorb*, gestorben, sterbe*, todes*,
  decede*, deces, dcd, fallec*, difunt*, defuncion, overled*, overlijd*,
]

# Cells and headers of a contact log. A phrase of `holdout`, or a negated one of `contact_sent`, says that a row was not
# sent. A cue, or an abbreviation under a header of `test_group`, is enough only for a question.
holdout: [
  holdout*, "hold outs?", held out, heldout, holdback*, hold back, held back, withheld, unmailed, unsent, untreated, uncontacted,
  nomail, nullgruppe*, zuruckgehalten*, unbeworben*, unbehandelt*, groupe blanc, echantillon blanc, grupo retenido,
  achtergehouden, nulgroep*, onbehandeld*,
]
holdout_cue: [
  "controls?", ctrl, controlgroup, kontroll*, vergleichsgruppe*, "temoins?", controle, testigo, controlegroep*, referentiegroep*,
]
holdout_abbreviation: [=c, =cg, =ctl, =h, =ho, =k, =kg, =gc, =gt, =none, =keine, =aucun, =ninguno, =geen]
contact_sent: [
  mailed, "(?<=no )mail(ing)?", "(?<=no )contact", sent, contacted, treated, =treatment, exposed, angeschrieben, versendet,
  versandt, gesendet, verschickt, kontaktiert, beworben, "(?<=kein )(mailing|versand|anstoss)", "envoyee?s?", "contactee?s?",
  "sollicitee?s?", "exposee?s?", "(?<=sans )envoi", "enviad[oa]s?", "contactad[oa]s?", "tratad[oa]s?", "(?<=sin )envio", verzonden,
  verstuurd, gemaild, benaderd, aangeschreven, "(?<=geen )mailing",
]
test_group: [group, cell, arm, test, treatment, "*gruppe", zelle, groupe, cellule, grupo, celda, "*groep", cel]

# Words of a log's headers that show its trade.
shop_term: [
  customer*, client*, buyer, shopper, order, orders, order(id|no|date|total), invoice*, sale, sales, purchase*, product*, sku,
  basket, quantity, qty, unit price, unitprice, shipping, kunde*, bestel*, auftrag*, rechnung*, artikel*, umsatz, menge, einkauf*,
  commande*, facture*, achat*, vente*, produit*, quantite, pedido*, factura*, compra, compras, venta, ventas, cantidad, klant*,
  factuur*, aankoop*, omzet,
]
charity_term: [
  donor*, donat*, 'gifts?(?! (card|wrap|message))', constituent*, supporter*, contribut*, pledge*, appeal, fund, giving,
  spende, spenden*, spender*, zuwendung*, don, dons, donante*, donacion*, giften, gever*, schenk*,
]
gift_id: [
  gift, donation, contribution, transaction, txn, payment, order, invoice, receipt, opportunity, charge, basket, =id, =name,
  spende*, buchung*, beleg*, rechnung*, bestell*, auftrag*, transaktion*, don, commande, facture, paiement, donacion, pedido,
  factura, transaccion, pago, donatie*, bestel*, factuur*, transactie*, invoiceno, orderid, giftid,
]
gift_id_number: [id, no, nr, num, number, ref, reference, key, =name, "*id", "*no", "*nr", "*nummer", numero, =invoice, =order]
nobody: [
  =0, =anon, =anon donor, =anonym*, =anonymous (donor|customer|gift), =anonim*, =anoniem*, =guest, =guest (account|customer|checkout|user),
  =unknown, =none, =n a, =na, =null, walk in, cash sale, =noreply, =no reply, =gast, =unbekannt, =invite, =inconnu, =invitado, =desconocido, =onbekend,
]
currency_header: [currency, ccy, =curr, "*wahrung", devise, monnaie, moneda, divisa, valuta, munt*]
currency_codes: [USD, EUR, GBP, JPY, CHF, CAD, AUD, NZD, SEK, NOK, DKK, PLN, CZK, HUF, MXN, BRL, INR, CNY, HKD, SGD, ZAR, ILS, KRW]
currency_converted: [converted, base, home, settlement, umgerechnet, converti*, omgerekend]
currency_without_cents: [BIF, CLP, DJF, GNF, ISK, JPY, KMF, KRW, MGA, PYG, RWF, VND, VUV, XAF, XOF, XPF]
currency_without_cents_names: [yen, jpy, krw, clp, isk, vnd, xaf, xof, fcfa]

# Headers of a log's columns of money. A rule needs a header whose every word is in its topic or in
# `amount_filler`. A phrase of the topic or of its `_cue` list is enough only for a question.
amount_word: [
  amount, amt, total, value, sum, "*betrag", "*summe", wert, gesamt, montant, somme, valeur, importe, monto, valor,
  "*bedrag", totaal, waarde,
]
amount_filler: [
  in, of, order, sales, gift, donation, payment, transaction, paid, gross, unit, units, price, partial, converted, usd,
  eur, gbp, cad, aud, chf, spende, brutto, preis, umgerechnet, de, du, des, la, en, don, prix, converti, del, donacion,
  precio, convertido, van, donatie, prijs, omgerekend,
]
amount_cents: [cent, cents, pence, pennies, minor, subunit, subunits, rappen, centime, centimes, centimo, centimos, centavos, centen]
amount_cents_cue: [ct, cts, =amount p, "*cents", "cent(betrag|bedrag)", eurocent*, hundredths, smallest, lowest denomination, x100]
amount_refund: [
  refund, refunds, refunded, "(ruck|zuruck)?erstatt(et|eter|ung|ungen|ungsbetrag)", rembourse, remboursement,
  remboursements, reembolso, reembolsos, reembolsado, devuelto, terugbetaald, terugbetaling, terugbetalingen, restitutie,
]
amount_refund_cue: [
  "*refund*", return, returns, returned, revers*, chargeback*, charge back*, charged back, disput*, repaid, paid back,
  money back, clawback, cancel*, void*, written off, write off, adjust*, "*erstatt*", storn*, retour*, ruck*, gutschrift*,
  rembours*, avoir, avoirs, annul*, reembols*, devol*, devuelt*, anulad*, reintegr*, terug*, restitu*, gestorneerd,
]
amount_debit: [debit, debits, debited, out, withdrawal, withdrawals, soll, ausgang, belastung, debe, cargo, cargos, debito, debet, af, uit]
amount_credit: [credit, credits, credited, =paid in, =money in, =in, deposits, haben, eingang, haber, abono, abonos, credito, bij]
amount_tax: [
  tax, taxes, vat, gst, hst, pst, tip, tips, gratuity, steuer, steuern, mwst, ust, "(umsatz|mehrwert)steuer", steuerbetrag,
  trinkgeld, tva, taxe, pourboire, pourboires, iva, impuesto, impuestos, propina, propinas, btw, btwbedrag, belasting, fooi,
]
amount_tax_cue: ["*steuer*", gratuit*, "(sales|total)tax", tax(amount|amt|total), vat(amount|amt), levy, duty, duties]
amount_with_tax: [incl, inc, including, inclusive, with, inkl, inklusive, mit, ttc, incluido, con, inclusief]
amount_without_tax: [
  excl, ex, excluding, exclusive, before, pre, pretax, without, subtotal, sub total, net sales, exkl, ohne, zwischensumme,
  netto*, ht, hors, sous total, sin, base imponible, exclusief, zonder, subtotaal,
]
amount_net: [net, netto*, neto, nette, after refund*, less refund*]
amount_fund: [
  fund, funds, tithe*, offering*, mission*, benevolence, building, general, unrestricted, restricted, endowment,
  scholarship*, "*fonds", kollekte*, allgemein*, zweckgebunden*, dime, offrande*, quete, denier, fondo, fondos, diezmo*,
  ofrenda*, mision*, collecte*, zending, diaconie, algemeen, algemene,
]
amount_total: [total, totals, sum, all, gesamt*, summe, somme, suma, totaal]
# Money that can be a term of a total, but is neither a payment nor its refund.
amount_charge: [
  fee, fees, shipping, postage, delivery, discount*, disc, coupon*, service charge*, "*gebuhr*", versand*, porto, "*rabatt*",
  frais, livraison, remise*, comision*, envio, descuento*, "*kosten", "*korting*",
]
amount_unrelated: [
  balance, outstanding, due, soft, gift aid, "(non)?deductible", taxable, receipt*, reclaim*, limit, goal, target, ask, cost,
  lifetime, ytd, last, previous, average, largest, saldo, "*kontostand", offen*, solde, deducible, pendiente, openstaand*,
]
amount_not_money: [
  id, ids, "no", nr, num, number, ref, reference, key, code, "*nummer", "*nr", numero, codigo, "(refund|order|fund)id", count,
  qty, quantity, times, date, time, timestamp, (on|at|by)$, day, days, month, months, year, years, age, rate, pct, percent*,
  per cent, flag, ^(is|has), status, type, reason, method, class, score, rank, points, weight, zip, postcode, phone, =fund, =fonds,
  =fondo, anzahl, menge, "*datum", jahr, "*satz", prozent, grund, plz, nombre, quantite, annee, taux, motif, cantidad, fecha,
  ano, tasa, tipo, porcentaje, motivo, aantal, jaar, "*tarief", reden,
]
amount_recipient: [to, recipient, payee, receiver, empfanger*, an, destinataire, beneficiaire, destinatario, para, ontvanger, naar, aan]

# Headers of columns that change when a person gives, and of some that resemble leakage but are not.
giving_recency: [since, recency, ago, last, latest, recent, seit, letzte*, depuis, dernier*, desde, ultim*, sinds, laatste]
giving_count: [count, frequency, gifts, orders, donations, number of, num, times, ngift*, anzahl, haufigkeit, nombre de, frequence, numero de, frecuencia, aantal]
giving_total: [total, lifetime, cumulative, sum, largest, max*, highest, greatest, ltv, monetary, gesamt*, summe, hochste*, cumul*, acumulado, totaal, hoogste]
fee: [fee, dues, price, premium, subscription, rate, beitrag, "*beitrag", gebuhr, cotisation, tarif, cuota, contributie]
scheduled: [expir*, renewal, due, next, end, ends, until, ablauf*, fallig*, nachste*, echeance, fin, prochain*, vencimiento, proxim*, verval*, volgende]
# Headers that show a column's unit, for the wording of reasons and rules. `age` and `birth` also find minors.
age: [=age, =alter, =edad, =leeftijd]
birth: [
  =birth date, =birthdate, =date of birth, =birthday, =dob, =born, =geburtsdatum, =geburtstag, =date de naissance,
  =fecha de nacimiento, =geboortedatum]
money: [amount, amt, gift, donation, spend, revenue, price, fee, "*betrag", spende, umsatz, montant, don, importe, bedrag]
not_money: [
  count, number, num, n, no, times, frequency, freq, since, days, weeks, months, years, age, date, rate, ratio, share,
  pct, percent, prop*, code, id, flag, score, band, group, rank, anzahl, tage, monate, nombre, jours, mois, numero, dias,
  meses, aantal, dagen, maanden]

# The special categories of personal data: see ingestion/special_categories.py. A qualifier may accompany
# a term in a cell, as in "Roman Catholic", or in a header, as in "Race Code".
special_qualifier: [
  other, others, any, or, and, of, the, non, not, no, none, yes, true, false, unknown, prefer, prefers, to, say, stated,
  declined, undisclosed, background, roman, romisch, romain, rooms, practising, practicing, lapsed, strong, lean, leans,
  likely, registered, party, voter, supporter, member, man, woman, type, 1, 2, chronic, andere, sonstige, keine, ohne,
  angabe, unbekannt, die, und, oder, ja, nein, autre, autres, aucun, aucune, sans, inconnu, les, la, le, de, ou, oui,
  parti, otro, otra, ninguno, ninguna, desconocido, partido, si, anders, overig, geen, onbekend, nee,
]
special_header_qualifier: [
  c, code, cd, id, flag, is, has, status, type, group, name, description, desc, primary, donor, contact, constituent,
  customer, member, person, voter, cn, bio, affiliation, preference, registration, background, of, de, du, del, etat,
  estado, gruppe, groupe, grupo, groep,
]
religion_header: [
  religio*, religie*, konfession*, glaubens*, glaubensrichtung, kirchenzugehorigkeit, kirchenmitglied*, kirchensteuer*,
  church affiliation, church member*, church attend*, faith affiliation, faith tradition, faith group, baptized,
  baptised, baptism, getauft, croyance*, creencia*, geloofs*, kerkgenootschap, kerkelijke, gezindte, levensbeschouwing,
  levensovertuiging,
]
religion_header_ambiguous: [
  faith, denomination, belief, beliefs, creed, church, confession, glaube, bekenntnis, kirche, culte, foi, credo,
  confesion, fe, geloof, kerk, denominatie,
]
religion_value: [
  catholic, catholics, catholicism, protestant*, anglican*, church of england, church of scotland, c of e, episcopalian,
  methodist*, baptist, baptists, lutheran*, presbyterian*, pentecostal*, evangelical*, mormon, latter day saint*,
  jehovah*, quaker, christianity, muslim*, moslem*, sunni, shia, jewish, jew, jews, judaism, hindu*, sikh*, buddhis*,
  bahai, atheis*, agnostic*, katholi*, evangelisch*, lutherisch, freikirch*, christlich, islamisch, judisch,
  konfessionslos, catholique*, chretien, chretienne, musulman*, juif, juive, bouddhiste, athee, catolic*, evangelic*,
  judio, judia, budista, ateo, atea, katholiek*, gereformeerd, hervormd, christelijk, moslim*, islamitisch, joods,
  boeddhist*, hindoe*,
]
religion_value_ambiguous: [
  christian, islam, islamic, orthodox*, episcopal, jain, pagan, humanist*, secular, spiritual, kosher, halal,
  reformiert, cristian*, ortodox*, rk, pkn,
]
religion_value_generic: [church, reform, reformed, greek, russian, eastern, ev, kath]
ethnicity_header: [
  ethnic*, ethni*, racial, hautfarbe, skin colo*, skin tone, migrationshintergrund, volkszugehorigkeit, etnia, etnic*,
  etnisch*, migratieachtergrond, huidskleur, caste, tribal affiliation, bame, bipoc,
]
ethnicity_header_ambiguous: [race, ancestry, heritage, tribe, minority, rasse, abstammung, raza, ras, afkomst]
ethnicity_value: [
  caucasian, hispanic*, latinx, african american, afro caribbean, native american, american indian, alaska native,
  pacific islander, native hawaiian, white british, white irish, black british, black african, black caribbean,
  asian british, asian american, mixed race, multiracial, biracial, two or more races, gypsy, irish traveller,
  aboriginal, torres strait islander, afrodeutsch, sinti, maghrebin*, afrodescendiente, gitano, gitana, mestizo,
  mestiza, allochtoon, autochtoon,
]
ethnicity_value_ambiguous: [
  asian, african, arab, latino, latina, indigenous, maori, asiatisch, afrikanisch, arabisch, asiatique, africain, arabe,
  metis, asiatico, africano, indigena, aziatisch, afrikaans,
]
ethnicity_value_generic: [
  white, black, mixed, british, south, east, weiss, schwarz, blanc, noir, blanco, negro, wit, blank, zwart,
]
health_header: [
  diagnos*, disabilit*, medical condition*, medical history, health condition*, health problem*, health issue*,
  mental health condition*, medication*, illness*, disease*, impairment*, allerg*, pregnan*, blood type, blood group,
  cancer type, cancer survivor, cancer patient, smoker, bmi, hiv, icd, icd10, "*krankheit*", "*erkrankung*",
  "*behinderung*", schwerbehindert*, gesundheitszustand, pflegegrad, pflegestufe, blutgruppe, schwanger*, maladie*,
  patholog*, etat de sante, grossesse, groupe sanguin, enfermedad*, discapacidad*, patologia*, estado de salud,
  embaraz*, "*ziekte*", aandoening*, gezondheidstoestand, bloedgroep, zwanger*,
]
health_header_ambiguous: [
  health, medical, patient, disabled, survivor, handicap, cancer, gesundheit, gesundheitsstatus, sante, salud, paciente,
  gezondheid, beperking,
]
health_value: [
  diabetic*, asthmatic, epileptic, hiv positive, wheelchair user, visually impaired, hearing impaired,
  partially sighted, cancer survivor, cancer patient, terminally ill, diabetiker*, diabetique, diabetico, gehorlos,
  sehbehindert, malvoyant, slechtziend,
]
health_value_ambiguous: [
  cancer, diabetes, asthma, dementia, alzheimer*, parkinson*, epilepsy, arthritis, depression, anxiety, bipolar,
  schizophrenia, autism, adhd, copd, hypertension, stroke, heart disease, multiple sclerosis, leukaemia, leukemia, hiv,
  aids, blind, deaf, krebs, demenz, epilepsie, bluthochdruck, diabete, asthme, demence, asma, demencia, epilepsia,
  depresion, hipertension, kanker, astma, dementie, depressie, reuma,
]
health_value_generic: [
  breast, lung, prostate, bowel, skin, disease, healthy, ill, excellent, very, good, fair, poor, gut, schlecht,
  gesund, krank, bon, mauvais, buena, mala, goed, slecht,
]
politics_header: [
  politic*, party affiliation, party registration, party preference, party membership, partisan*, voting intention,
  vote intention, ideolog*, trade union*, union member*, politisch*, parteizugehorigkeit, parteimitglied*,
  parteipraferenz, wahlabsicht, gewerkschaft*, politique*, intention de vote, syndique*, intencion de voto, sindical,
  politiek*, partijvoorkeur, stemgedrag, stemvoorkeur, vakbond*,
]
politics_header_ambiguous: [party, vote, votes, voted, partei, parti, partido, voto, partij]
politics_value: [
  republican, republicans, democrat, democrats, libertarian, lib dem, lib dems, tory, tories, ukip, plaid cymru,
  sinn fein, reform uk, labour party, labor party, conservative party, green party, democratic party, socialist*,
  communist*, left wing, right wing, spd, cdu, bundnis 90, rassemblement national, france insoumise, republicains, psoe,
  partido popular, vvd, pvda, groenlinks, d66, pvv, christenunie,
]
politics_value_ambiguous: [
  labour, labor, conservative, conservatives, liberal, democratic, gop, dem, snp, csu, fdp, afd, grune, linke,
  renaissance, ecologiste*, lfi, podemos, vox, sumar, ciudadanos, cda,
]
politics_value_generic: [
  green, greens, independent, unaffiliated, undecided, reform, rep, ind, con, lab, ld, pp, ps, lr, rn, sp,
]
sexuality_header: [sexual*, sexuell*, sexuel*, seksue*, geaardheid, sex life, lgbt*, lgtb*, lhbt*, lsbt*]
sexuality_header_ambiguous: [orientation, orientierung, orientacion, orientatie]
sexuality_value: [
  heterosex*, homosex*, bisex*, pansex*, asexu*, lesbian*, lgbt*, queer, schwul, lesbisch, lesbienne, heteroseks*,
  homoseks*, biseks*,
]
sexuality_value_ambiguous: [gay, hetero, homo]
sexuality_value_generic: [straight, bi]

# Headers of a treatment column that holds the ask amount.
ask: [ask, asks, asked, suggested, spendenvorschlag, vorschlag, suggere, sugerido, voorgesteld, voorstel]

# Headers, as regular expressions that ignore letter case.
id: ["(^|[^a-z])(id|key|no|nr|num|number|ref|urn)$", "(?-i:[a-z](Id|ID|No))$"]
name: ["^(first|last|sur|full|given|family|middle|fore|donor|customer)?[ _]?name$"]
postcode: ["(^|[^a-z])(zip|post_? ?code|postal|plz)"]
date: [date]

# Headers that `init` detects.
# Each is matched against a header's words, unaccented and a space apart: `N° Réf_DonorID` is
# `no ref donor id`. English comes first, then German, French, Spanish and Dutch.
init_id: [
  '\b(id|key|no|nr|num|number|ref|reference|urn|code|uuid|guid)( c)?$', '(nummer|\wnr|kennung)$',
  '^(id|no|n|nr|num|numero|ref|reference|identifiant|identificador|code|codigo|cod) ',
  '^(identifiant|identificador|numero|codigo)$', '\b(slug|handle|login|user ?name|benutzername|gebruikersnaam)$',
  '(donor|customer|cust|client|contact|member|user|account|cons|spender|kunden|relatie|klant)id$',
]
init_person: [
  'donor|customer|client|member(?!ship)|person|contact|constituent|supporter|subscriber|buyer|payer',
  'patron|giver|\b(cust|cons|consid|custid|cn ?bio)\b',
  'spender|kunde|mitglied|kontakt|forderer|adress ?(nr|nummer)|partner|debitor',
  'donat(eur|rice)|adherent|membre|acheteur', 'donante|donador|socio|miembro|comprador',
  'relatie|klant|gever|\blid(nummer|nr)?\b',
]
init_account: ['account|\buser|household', 'benutzer|haushalt', 'compte|foyer', 'usuario|cuenta|hogar', 'gebruiker|huishouden']
init_name: ['name', '\bnom\b', 'nombre', 'naam']
# Headers of a payment's own reference or text, unless they also name a person.
init_reference: [
  '\b(ref|reference|memo|description|notes?|comments?|details|narrative|time|class|chq|ck|doc|document|slip|voucher)\b',
  '^(no|nr|num|number|nummer|numero)$', 'referenz|scheck|bemerkung|beschreibung|\btext\b|uhrzeit',
  'libelle|commentaire|\bpiece\b|heure', 'referencia|concepto|descripcion|talon|\bhora\b',
  'referentie|kenmerk|omschrijving|opmerking|mededeling|\btijd\b',
]
init_not_person: [
  'owner|\bby\b|solicitor|soft credit|honou?r|tribute|staff|bank|\bgl\b|ledger|fund|card|phone|type',
  'zip|post ?code|postal|status|source|country|\b(city|state|age|date)\b',
  'iban|konto|telefon|plz|bearbeiter', 'banque|bancaire', 'banc[ao]|tipo', 'rekening|telefoon|soort',
]
init_thing: [
  'gift|\bgf\b|donation|contribution|opportunity|payment|transaction|charge|pledge|order|invoice|receipt',
  'basket|batch|appeal|campaign|package|product|item|sku|stock|store|event|project|coupon|cheque|check',
  'spende(?!r)|zahlung|buchung|beleg|bestell|auftrag|rechnung|projekt|aktion|kampagne|artikel|zweck',
  '\bdons?\b|paiement|commande|facture|recu|campagne|projet|produit|fonds',
  'donacion|donativo|pago|pedido|factura|recibo|campana|proyecto|fondo',
  'donatie|betaling|transactie|factuur|actie',
]
init_appeal: ['appeal|campaign|mailing|package', 'aktion|kampagne|werbecode', 'campagne|appel', 'campana', 'actie']
init_offer: ['package|offer|treatment', 'angebot|variante', 'offre', 'oferta', 'aanbod|pakket']
init_start: ['start|begin|launch', 'debut', 'inicio']
init_each: ['\b(per|each|unit|piece)\b', '\b(pro|je)\b|stuck', 'unitaire|\bpar\b', 'unitario|\bpor\b', 'stuk']
init_household: [
  '^((id|no|n|numero|code|codigo) )?((de|du|del) )?(household|hh|family|foyer|menage|hogar|familia)( account)? ?(id|key|no|nr|number|ref|code)?( c)?$',
  '^(haushalts?|huishoudens?|huishoud|gezins?) ?(id|nr|nummer|code)?$',
]

init_paid_on: [
  'paid|payment|receive', 'zahlung|bezahlt|eingang|buchung', 'paiement|paye|versement|reglement|encaiss',
  'pago|cobro', 'betaal|betaling|ontvang|boek',
]
init_given_on: [
  '^(date|day|datum|fecha)$', 'gift|\bgf\b|donat|contribution|close|order|invoice|transact|purchase|sale|redeem|redemption',
  'spende|bestell|kauf|rechnung', '\bdon\b|commande|achat', 'donacion|pedido|compra', 'aankoop',
]
init_aside: [
  'thank|acknowledg|receipt|refund|cancel|fulfil|ship|deliver|\bdue\b|available|transfer|payout|deposit',
  'enter|added|\bpost|import|export|\b(start|end)\b', 'dank|quittung|storn|erfass|angelegt|liefer|fallig',
  'remerci|\brecu\b|rembours|annul|saisie|livraison', 'agradec|recibo|reembols|registro|entrega',
  'invoer|aangemaakt|lever|verval',
]
init_personal_date: [
  'birth|\bdob\b|death|deceased|joined|sign ?up|modif|update|expir', 'geburt|geander|eintritt',
  'naissance|deces|adhesion', 'nacimiento|\balta\b', 'geboorte|gewijzigd|overl',
]
init_sent: [
  '\b(mailed|mail|mailing|sent|send|drop|contacted|solicited)\b|\bas ?of\b|(campaign|appeal|contact) date',
  'versand|versendet|gesendet|aussend|mailingdatum', 'envoi|envoye', 'envio|enviado', 'verzend|verzonden|verstuurd',
]
init_bare_date: ['^(date|datum|fecha)$']
init_earlier: [
  '\b(last|latest|prev|prior|life|first|largest|highest|avg|average|mean|median|recen|since|hist|cumul|next)',
  '\b(min|max)(imum|r?amn?t|gift)?\b|\b(ytd|ltd|count|ever)\b|to date|this year|total (giving|gifts|given|spent)',
  'letzte|\berste|\berstspende|bisher|durchschnitt|vorjahr|anzahl|\bseit\b', 'dernier|premier|moyen|precedent|depuis',
  'ultim|primer|promedio|anterior|acumul|desde', 'laatste|eerste|gemiddeld|vorig|sinds',
]

init_amount: ['amount|amt|total', 'betrag|summe|gesamt', 'montant|somme', 'importe|monto', 'bedrag|totaal']
init_money: [
  'gift|gave|given|donat|revenue|spen[dt]|sales|value|dollar|paid|gross|\bsum\b|\bnet\b|target|\b(usd|gbp|eur|euros?)\b',
  'umsatz|wert|brutto|beitrag', '\bdon\b|valeur|cotisation', 'donacion|valor|aportacion|cuota',
  'omzet|waarde|bijdrage',
]
init_price: ['price', 'preis', 'prix', 'precio', 'prijs']
init_quantity: ['quantity|qty|units', 'menge|anzahl|stuck\b', 'quantite|qte', 'cantidad|unidades', 'aantal']
init_lesser_amount: ['\bnet|converted|original|\bline|item|excl|\bht\b']
init_cost: ['cost', 'kosten|porto', '\bcouts?\b']
init_not_amount: [
  'sub ?total|(?<!incl )(?<!inc )(?<!including )\b(tax|vat\b)|\bfees?\b|disc(ount|\b)|balance|refund|shipping',
  'outstanding|\bdue\b|expected|\bask|gift aid|deductible|soft credit|weight|\b(items|year|rate|percent)\b|compare',
  'zwischensumme|(?<!inkl )(steuer|mwst|\bust\b)|gebuhr|rabatt|saldo|erstatt|versand|offen',
  'sous total|\btva\b|frais|remise|solde|rembours|livraison',
  'impuesto|\biva\b(?! incl)|comision|descuento|reembols|devuelto|envio',
  'subtotaal|(?<!incl )btw|korting|terugbeta|openstaand',
]
init_currency: ['currency', 'wa(e)?hrung', 'devise|monnaie', 'moneda|divisa', 'valuta|munt']

init_answer: [
  'respon|target|churn|purchas|convert|conversion|bought|gave|donated|label|outcome|^y$',
  'reagiert|reaktion|antwort|gespendet|gekauft', 'repon|a donne|achete', 'respuesta', 'reactie|gereageerd|gedoneerd|gekocht',
]
init_state: ['status|result', 'ergebnis', 'statut', 'estado']
init_not_outcome: [
  'missing|\b(is ?)?(null|na|nan|blank|empty)\b|imputed|unknown|deceased|dead|\bdo ?not|\bdn[cm]\b|\bopt(ed)? ?(in|out)',
  '\bno (mail|e ?mail|contact|call|phone|post)|consent|suppress|address|bounce|gone away|gift aid|anonym|gender|\bsex\b|marital',
  'fehl(t|end)|verstorben|sperr|kein|adress|geschlecht', 'manquant|decede|ne pas|\bnpai\b|sexe',
  'faltante|\bnulo\b|fallecid|no (enviar|contactar)|direccion|sexo', 'ontbre|overleden|\b(geen|niet)\b|\badres|geslacht',
]

# Headers of a person's contact details, and of columns that only complete an address.
init_addressee: [
  '^((first|last|sur|full|given|family|middle|fore|donor|customer|contact|constituent|display) ?)?name$|addressee',
  '(first|last) ?name$|\b(address|addr|street)( ?(line)? ?\d)?$|\be ?mail( ?address?e?)?$',
  '^(vor|nach|familien)name$|^(strasse|hausn(umme)?r|anschrift|adresszusatz)|^adresse?( ligne)? ?\d?$',
  '^(pre)?nom( de famille| complet)?$|^(rue|courriel|adresse postale|complement d adresse)$',
  '^nombre( completo)?$|apellido|^(direccion|domicilio|calle) ?\d?$|^correo( electronico)?$',
  '^(voor|achter)?naam$|^(voorletters|tussenvoegsels?|straat(naam)?|huisnummer|toevoeging|e ?mailadres)$',
]
init_place: [
  '^((name|individual) )?(title|salutation|prefix|suffix)$|\b(city|town|county|state|province|country)( (code|name))?$',
  '\b(zip|zip ?code|post ?code|postal ?code)$', '^(anrede|titel|plz|postleitzahl|ort|wohnort|stadt|bundesland|land)$',
  '^(civilite|titre|code postal|cp|ville|commune|pays)$',
  '^(tratamiento|titulo|codigo postal|ciudad|localidad|poblacion|provincia|pais)$', '^(aanhef|(woon)?plaats|provincie)$',
]
init_not_address: [
  '\b(no|not|has|is|valid|invalid|bad|opt|send|by|owner|employer|spouse|consent|preferred contact)\b', 'kein|ne pas|geen',
]

# Patterns for cells and prices, matched without normalization.
init_control: ['control|hold.?out|^no[ _-]', 'kontroll|^kein', 't[ée]moin|contrôle', '^sin ', '^geen ']
init_currency_sign: ['(?:\b[A-Z]{1,2})?\$', '[£€¥₹]', 'USD|GBP|EUR|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|MXN|kr|zł']
init_currency_symbols: [USD $, GBP £, EUR €, JPY ¥, P £, PENCE £]
init_hundredths: [pence, p, 'cents?', 'centimes?', 'c[ée]ntimos?', 'cts?', c, ¢]
